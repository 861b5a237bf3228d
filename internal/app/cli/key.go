package cli

import (
	"context"
	"fmt"
	"log/slog"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
)

type keyRotateCommand struct {
	NewSecretKey string     `placeholder:"KEY" help:"The key to move to. A data folder that keeps its own key makes one. Prefer the variable: other users can see a flag."`
	Stores       storeFlags `embed:"" group:"Stores:"`
}

func (c *keyRotateCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withStores(ctx, c.Stores.existing(), func(ctx context.Context, opened *stores.Stores) error {
		if !opened.Embedded { // A data folder's own lock tells, without waiting for a lease to end.
			if err := requireNoLiveNode(ctx, opened, log); err != nil {
				return err
			}
		}
		done, err := opened.RotateKey(ctx, c.NewSecretKey, func(tx *gorm.DB, done stores.Rotation) error {
			return audit.Record(ctx, tx, audit.Entry{
				Action: "key.rotate", SubjectKind: "key", Subject: "BELFRY_SECRET_KEY", Detail: fmt.Sprintf("%d resealed", done.Resealed),
			})
		})
		if problem.Is(err, problem.Unavailable) {
			return fmt.Errorf("%w; run the same command again, which is safe whether or not this one took effect", err)
		} else if err != nil {
			return err
		}
		printRotation(done)
		return nil
	})
}

func printRotation(done stores.Rotation) {
	if done.AlreadyDone {
		fmt.Println("The new key is already this installation's. Nothing was changed.")
	} else {
		fmt.Printf("Secrets resealed under the new key: %d.\n", done.Resealed)
	}
	if done.Unreadable > 0 {
		fmt.Printf("Secrets that neither key opens, left as they were: %d. `belfry key adopt` with the new key lists those to enter again.\n", done.Unreadable)
	}
	if done.KeyFile == "" {
		fmt.Println("Set BELFRY_SECRET_KEY to the new key on every node, and start them. Earlier backups need the old key.")
		return
	}
	fmt.Printf("The new key is in %s. Back it up.\n", done.KeyFile)
	if done.RetiredKeyFile != "" {
		fmt.Printf("The old key is in %s. Delete it once no backup needs it.\n", done.RetiredKeyFile)
	}
}

type keyAdoptCommand struct {
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *keyAdoptCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withStores(ctx, c.Stores.existing(), func(ctx context.Context, opened *stores.Stores) error {
		if err := requireNoLiveNode(ctx, opened, log); err != nil {
			return err
		}
		var unreadable []stores.Sealed
		err := opened.Transact(ctx, func(tx *gorm.DB) (err error) {
			if unreadable, err = opened.AdoptKey(tx); err != nil {
				return err
			}
			return audit.Record(ctx, tx, audit.Entry{Action: "key.adopt", SubjectKind: "key", Subject: "BELFRY_SECRET_KEY"})
		})
		if err != nil {
			return err
		}
		fmt.Println("Nodes now start only with this key.")
		for _, secret := range unreadable {
			fmt.Printf("Enter the secrets of the %s %q (id %s) again.\n", secret.Holder, secret.Name, secret.ID)
		}
		return nil
	})
}

func requireNoLiveNode(ctx context.Context, opened *stores.Stores, log *slog.Logger) error {
	s, err := scheduler.New(opened, scheduler.Config{Log: log})
	if err != nil {
		return err
	}
	nodes, err := s.Nodes(ctx)
	for _, node := range nodes {
		if node.State != scheduler.NodeStopped && node.State != scheduler.NodeLost {
			return fmt.Errorf("the node %q is running, and cannot work without the new key: stop every node first", node.Name)
		}
	}
	return err
}
