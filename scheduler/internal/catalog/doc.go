// Package catalog is a node's own view of the jobs: each stored job read into the form that firing
// needs, with the system jobs as this node's code declares them.
package catalog
