// Package workertest tests the workers' protocol over real HTTP: call by call, and through the worker that Belfry ships.
package workertest
