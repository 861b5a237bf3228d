package cli

import (
	"context"
	"fmt"
	"log/slog"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
)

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
			return fmt.Errorf("the node %q is running, and would go on sealing secrets with its own key: stop every node first", node.Name)
		}
	}
	return err
}
