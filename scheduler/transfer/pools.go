package transfer

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
)

// exportPools writes those of the pools whose keys are used, if there are any.
func exportPools(ctx context.Context, s *scheduler.Scheduler, used map[string]bool, to io.Writer) error {
	pools, err := s.PoolDefinitions(ctx)
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, pool := range pools {
		if used[nameKey(pool.Name)] {
			limit := &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(pool.Limit)}
			fields := []*yaml.Node{valueNode("name"), valueNode(pool.Name), valueNode("limit"), limit}
			list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode, Content: fields})
		}
	}
	if err != nil || len(list.Content) == 0 {
		return err
	}
	return writeYAML(to, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{valueNode("pools"), list}})
}

// readPools refuses the whole file for a faulty pool, since any of its jobs may depend on it.
func (f *yamlFile) readPools(list *yaml.Node, line int) error {
	if list.Kind != yaml.SequenceNode && !isNull(list) {
		return atLine(line, phrase.New("pools must be a list, with a dash before each pool"))
	}
	f.pools = map[string]*scheduler.PoolDefinition{}
	for _, node := range list.Content {
		var wrong problem.Fields
		d := readPool(&wrong, node)
		wrong.AddRest(d.Validate())
		if f.pools[nameKey(d.Name)] != nil {
			wrong.Add("name", "is given twice")
		}
		if len(wrong) > 0 {
			return atLine(f.line(node.Line), phrase.New("the pool “%.128s”: %.40s: %s", d.Name, wrong[0].Name, wrong[0].Message))
		}
		f.pools[nameKey(d.Name)] = &d
	}
	return nil
}

// poolReadOnly are the fields of the API's answers that say nothing about what a pool should be.
var poolReadOnly = []string{"id", "version", "running", "waiting", "jobs", "created_at", "updated_at"}

func readPool(wrong *problem.Fields, node *yaml.Node) (d scheduler.PoolDefinition) {
	values := mapping(wrong, "pool", node)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch field, value := strings.ToLower(key), values[key]; {
		case isNull(value) || slices.Contains(poolReadOnly, field):
		case field == "name":
			d.Name = scalar(wrong, field, value)
		case field == "limit":
			var err error
			if d.Limit, err = strconv.Atoi(strings.TrimSpace(scalar(wrong, field, value))); err != nil {
				wrong.Add(field, "must be a whole number")
			}
		default:
			wrong.Add(field, "is not a field of a pool")
		}
	}
	return d
}

// planPools keeps those of the file's pools that the installation lacks. An import never changes a stored one.
func (p *Plan) planPools(ctx context.Context, inFile map[string]*scheduler.PoolDefinition) error {
	if len(inFile) == 0 {
		return nil
	}
	stored, err := p.scheduler.PoolDefinitions(ctx)
	p.missingPools = maps.Clone(inFile)
	for _, pool := range stored {
		delete(p.missingPools, nameKey(pool.Name))
		if d := inFile[nameKey(pool.Name)]; d != nil && d.Limit != pool.Limit {
			p.Notes = append(p.Notes, phrase.New("the file gives the pool “%s” a limit of %d, but an import never changes a stored pool: it stays at %d", pool.Name, d.Limit, pool.Limit))
		}
	}
	return err
}

// noteNewPool tells of the pool that is created along with a job.
func (item *Item) noteNewPool() {
	if e, d := item.entry, item.wanted.NewPool; d != nil && (item.Action == Create || item.Action == Update) {
		e.note("its pool “%s” does not exist, and is created from the file with a limit of %d", d.Name, d.Limit)
	}
}

// newPools lists those that the file has and the installation lacks, by name.
func (p *Plan) newPools() (found []scheduler.PoolDefinition) {
	for _, key := range slices.Sorted(maps.Keys(p.missingPools)) {
		found = append(found, *p.missingPools[key])
	}
	return found
}
