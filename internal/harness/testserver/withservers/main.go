// Withservers runs a command beside a throwaway MariaDB and Redis, on which testserver.Stores
// then puts each test's stores:
//
//	go run ./internal/harness/testserver/withservers go test ./rbac
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withservers:", err)
		os.Exit(1)
	}
}

func run(argv []string) (err error) {
	if len(argv) == 0 {
		return errors.New("name a command to run")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	mysql, err := testserver.LaunchMySQL("--innodb-flush-log-at-trx-commit=2", "--innodb-file-per-table=OFF", "--skip-log-bin")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mysql.Close()) }()
	redis, err := testserver.LaunchRedis()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, redis.Close()) }()

	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), testserver.MySQLVariable+"="+mysql.DSN(""), testserver.RedisVariable+"="+redis.URL())
	return cmd.Run()
}
