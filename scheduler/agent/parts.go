package agent

import (
	"fmt"

	"github.com/belfry/belfry/scheduler/job"
)

// withPart tells the model which part of a fan-out it is asked about. All parts share the job's input.
func withPart(input string, run *job.Run) string {
	switch {
	case run.Item != "":
		return input + "\n\nItem: " + run.Item
	case run.Shards > 1:
		return fmt.Sprintf("%s\n\nShard: %d of %d, counting from 0", input, run.Shard, run.Shards)
	}
	return input
}
