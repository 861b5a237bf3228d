package docs_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

type Reminder struct {
	Order int64 `json:"order" min:"1" required:"true"`
}

var remind = job.NewHandler("orders.remind", "Remind a customer to pay", func(ctx context.Context, p Reminder) error {
	return sendReminder(ctx, p.Order) // Your own code.
})

func reminderFor(order int64) job.Task {
	return remind.Task(Reminder{Order: order}, job.TaskOptions{
		At: time.Now().Add(30 * time.Minute), Key: fmt.Sprint(order), MaxRetries: 5,
	})
}

func remindLater(ctx context.Context, client job.Enqueuer, order int64) error {
	_, err := client.Enqueue(ctx, reminderFor(order))
	return err
}

func sendReminder(context.Context, int64) error { return nil }

func placeOrder(ctx context.Context, db *sql.DB, client job.Enqueuer, order int64) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, "INSERT INTO orders (id) VALUES (?)", order); err != nil {
		return err
	}
	if _, err := client.EnqueueTx(ctx, tx, reminderFor(order)); err != nil {
		return err
	}
	return tx.Commit()
}

type Order struct{ ID int64 }

func placeOrderWithGORM(ctx context.Context, db *gorm.DB, client job.Enqueuer, order *Order) error {
	return db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Create(order).Error; err != nil {
			return err
		}
		_, err := client.EnqueueTx(ctx, tx, reminderFor(order.ID))
		return err
	})
}

func orderPaid(ctx context.Context, client job.Enqueuer, order int64) error {
	_, err := client.CancelTask(ctx, remind.TaskKey(fmt.Sprint(order)))
	if errors.Is(err, job.ErrNotFound) || errors.Is(err, job.ErrConflict) {
		return nil // There is no reminder, or it has been sent.
	}
	return err
}

func resize(ctx context.Context, client *belfry.Client, path string) (string, error) {
	task, err := client.Enqueue(ctx, job.Task{Handler: "images.resize", Params: map[string]any{"path": path, "width": 640}})
	if err != nil {
		return "", err
	}
	done, err := client.Wait(ctx, task.ID)
	return done.Result, err
}

func TestOnlyUnpaidOrdersGetAReminder(t *testing.T) {
	client, ctx := jobtest.NewClient(t, remind), t.Context()
	if err := errors.Join(remindLater(ctx, client, 1), remindLater(ctx, client, 2), orderPaid(ctx, client, 1)); err != nil {
		t.Fatal(err)
	}
	if tasks := jobtest.TasksOf(client, remind); len(tasks) != 1 || tasks[0].Params.Order != 2 {
		t.Errorf("got %+v", tasks)
	}
}

func TestPlacingAnOrderEnqueuesItsReminder(t *testing.T) {
	client, db := jobtest.NewClient(t, remind), testserver.Connect(t, testserver.Embedded(t)).DB
	must(t, db.Exec("CREATE TABLE orders (id INTEGER PRIMARY KEY)").Error)
	must(t, placeOrderWithGORM(t.Context(), db.Table("orders"), client, &Order{ID: 1}))
	pool, err := sql.Open("sqlite", t.TempDir()+"/shop.db")
	must(t, err)
	defer pool.Close()
	_, err = pool.ExecContext(t.Context(), "CREATE TABLE orders (id INTEGER PRIMARY KEY)")
	must(t, err)
	must(t, placeOrder(t.Context(), pool, client, 2))

	client.Announce("images.resize")
	_, err = client.Enqueue(t.Context(), job.Task{Handler: "images.resize", Params: map[string]any{"width": 640}})
	must(t, err)
	if tasks := client.Tasks(); len(tasks) != 3 || tasks[0].Key != "1" || tasks[1].Key != "2" || tasks[2].Handler != "images.resize" {
		t.Errorf("got %+v", tasks)
	}
}

func TestATaskByKeyNeedsAKnownHandler(t *testing.T) {
	app, err := belfry.New(belfry.Config{DataDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer app.Close()
	if _, err := resize(t.Context(), app.Client(), "cat.png"); !errors.Is(err, job.ErrUnknownHandler) {
		t.Errorf("got %v", err)
	}
}
