package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/scheduler/transfer"
)

// clientUnlessStores is for a command that works on the stores or through a server, and gives nil for the
// stores. The variables and the config file may name both, for other commands. Then what was typed decides,
// and otherwise the stores do.
func clientUnlessStores(line *kong.Context, server serverFlags, stores storeFlags) (*remote.Client, error) {
	typed := func(names ...string) bool {
		return slices.ContainsFunc(line.Path, func(part *kong.Path) bool {
			return part.Flag != nil && !part.Resolved && slices.Contains(names, part.Flag.Name)
		})
	}
	switch namesStores := stores.DataDir != "" || stores.MySQL != ""; {
	case typed("server") && typed("data-dir", "mysql"):
		return nil, errors.New("give either --server or the store flags, and not both")
	case len(server.Server) == 0, namesStores && !typed("server"):
		return nil, nil
	}
	return server.client()
}

func (c *exportCommand) throughServer(ctx context.Context, client *remote.Client) error {
	var file []byte
	if err := client.Call(ctx, remote.Request{Path: "/export", Query: url.Values{"id": c.Jobs}, Slow: true}, &file); err != nil {
		return err
	}
	_, err := os.Stdout.Write(file)
	return err
}

// throughServer asks for the plan first, since a refusal of blocked entries comes without it.
func (c *importCommand) throughServer(ctx context.Context, client *remote.Client) error {
	if c.File == nil {
		return errors.New("--source needs the store flags, since a node reads no other database for its callers")
	}
	request, err := c.dryRun()
	if err != nil {
		return err
	}
	var answer []byte
	var plan transfer.SentPlan
	if err := client.Call(ctx, request, &answer); err != nil {
		return err
	}
	if err := json.Unmarshal(answer, &plan); err != nil {
		return fmt.Errorf("%s gave a plan that this version cannot read: %w", client.Server(), err)
	}
	if !c.JSON {
		if err := plan.WriteText(os.Stdout); err != nil {
			return err
		}
	}
	if !c.DryRun {
		request.Query.Del("dry_run")
		request.Query.Set("fingerprint", plan.Fingerprint)
		request.Repeatable = false
		if err = client.Call(ctx, request, &answer); err == nil && !c.JSON {
			fmt.Printf("Imported: %s.\n", plan.Outcome().Phrase())
		}
	}
	if c.JSON {
		_, unwritten := os.Stdout.Write(answer)
		err = errors.Join(err, unwritten)
	}
	return err
}

func (c *importCommand) dryRun() (remote.Request, error) {
	defer c.File.Close()
	file, err := io.ReadAll(io.LimitReader(c.File, transfer.MaxBytes+1))
	if err == nil && len(file) > transfer.MaxBytes {
		err = transfer.TooLarge()
	}
	query := url.Values{
		"dry_run": {"true"}, "format": {c.Format}, "encoding": {c.Encoding}, "zone": {c.Zone}, "group": {c.Group},
		"enable": {strconv.FormatBool(c.Enable)}, "skip_blocked": {strconv.FormatBool(c.SkipBlocked)},
	}
	for old, key := range c.Map {
		query.Add("map", old+"="+key)
	}
	return remote.Request{Method: http.MethodPost, Path: "/import", Query: query, Body: file, Repeatable: true, Slow: true}, err
}
