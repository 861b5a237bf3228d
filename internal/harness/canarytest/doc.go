// Package canarytest plants a different canary in every place where a person can type something
// private, runs the jobs against a receiver that echoes them, and then reads all that Belfry shows,
// sends, logs and stores, as each role. It also walks every route as a person of another group.
package canarytest
