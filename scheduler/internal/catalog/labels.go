package catalog

import (
	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// lacksLabels is the refusal of a node that does not have a job's labels.
const lacksLabels = "the node lacks the job's labels"

// LabelsOf returns the labels that a kept job asks for.
func (c *Catalog) LabelsOf(id store.ID) label.Set {
	c.mu.Lock()
	defer c.mu.Unlock()
	if j := c.jobs[id]; j != nil {
		return j.Labels
	}
	return nil
}
