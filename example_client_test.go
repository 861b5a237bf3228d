package belfry_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/scheduler/job"
)

type Greeting struct {
	Name string `json:"name" required:"true"`
}

var greet = job.NewHandler("greet", "Greet someone", func(ctx context.Context, p Greeting) error {
	job.From(ctx).SetResult("Hello, " + p.Name)
	return nil
})

// startNode runs a node on throwaway embedded stores.
func startNode() (app *belfry.App, dataDir string, stop func()) {
	dataDir, err := os.MkdirTemp("", "belfry-example-")
	if err != nil {
		log.Fatal(err)
	}
	app, err = belfry.New(belfry.Config{DataDir: dataDir, OnSetupLink: func(string) {}, Log: slog.New(slog.DiscardHandler)}, greet)
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- app.Run(ctx) }()
	return app, dataDir, func() {
		cancel()
		if err := errors.Join(<-stopped, os.RemoveAll(dataDir)); err != nil {
			log.Print(err)
		}
	}
}

// A program that runs a node enqueues a task, and waits for its result.
func ExampleApp_Client() {
	app, _, stop := startNode()
	defer stop()
	client, ctx := app.Client(), context.Background()

	task, err := client.Enqueue(ctx, greet.Task(Greeting{Name: "Mei"}, job.TaskOptions{MaxRetries: 3}))
	if err != nil {
		fmt.Println(err)
		return
	}
	done, err := client.Wait(ctx, task.ID)
	fmt.Println(done.Status, done.Result, err)
	// Output: SUCCESS Hello, Mei <nil>
}

// A program that runs no node enqueues a task once, however often it asks, and then calls it off.
func ExampleNewClient() {
	_, dataDir, stop := startNode()
	defer stop()
	client, err := belfry.NewClient(belfry.Config{DataDir: dataDir}, greet) // In a cluster, give MySQL and Redis.
	if err != nil {
		fmt.Println(err)
		return
	}
	defer client.Close()
	ctx := context.Background()

	for range 2 {
		task, err := client.Enqueue(ctx, greet.Task(Greeting{Name: "Mei"}, job.TaskOptions{At: time.Now().Add(time.Hour), Key: "user-7"}))
		fmt.Println(task.Status, task.Existed, err)
	}
	cancelled, err := client.CancelTask(ctx, greet.TaskKey("user-7"))
	fmt.Println(cancelled.Status, err)

	_, err = client.Enqueue(ctx, greet.Task(Greeting{}, job.TaskOptions{}))
	fmt.Println(errors.Is(err, job.ErrInvalid), err)
	// Output:
	// QUEUED false <nil>
	// QUEUED true <nil>
	// CANCELLED <nil>
	// true params.name: is required
}
