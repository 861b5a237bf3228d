package store

import "slices"

// TaskLane is the lane of tasks, through all of their attempts. It comes after every lane that nodes
// take jobs' executions from, so a query can leave out millions of tasks by its range.
const TaskLane Lane = 10

// HasTasks reports whether the line is one of tasks.
func (l Line) HasTasks() bool { return l.Lane == TaskLane }

// IsTask reports whether the execution has no job.
func (e *Execution) IsTask() bool { return e.JobID.IsTaskKind() }

// QueueKeyOfTask is where an unfinished task's row is.
func QueueKeyOfTask(kindID, id ID) QueueKey { return QueueKey{JobID: kindID, Slot: id} }

// DefaultTaskPolicy is that of a task with no settings.
const DefaultTaskPolicy Policy = "{}"

// Task is a row of tasks: what a task has beside its execution, and needs in order to run again
// after it has left the queue. A task with nothing but defaults has no row.
type Task struct {
	ExecutionID ID     `json:"-"`
	KindID      ID     `json:"kind_id"`
	Key         string `json:"key,omitempty" gorm:"column:task_key"`
	Policy      Policy `json:"policy"`
	PoolID      ID     `json:"pool_id,omitempty"` // Unlike the name in the policy, it outlasts a renaming.
	Secrets     string `json:"-"`                 // Sealed JSON, or empty.
}

func (t *Task) isPlain() bool {
	return t.Key == "" && t.Policy == DefaultTaskPolicy && t.PoolID == 0 && t.Secrets == ""
}

// NewTask is a task that has been checked, and is yet to enter the queue. Its JSON is stored among the arrivals.
type NewTask struct {
	Task
	Group    string `json:"group"`
	Handler  string `json:"handler"`
	Params   string `json:"params"` // JSON, without secrets.
	Actor    string `json:"actor,omitempty"`
	At       int64  `json:"at,omitempty"`       // It is 0 for at once.
	KeyHold  int64  `json:"key_hold,omitempty"` // How long its key holds after it has ended.
	Replaces bool   `json:"replaces,omitempty"` // It takes the place of a waiting task that has its key.

	Formerly []string `json:"formerly,omitempty"` // Its handler's former names, under which its key may hold.

	Traceparent string `json:"traceparent,omitempty"` // The span of the request that enqueued it.

	ArrivedAt int64 `json:"-"` // In microseconds by SQL's clock, if it came through a caller's transaction.
}

// Tasks returns the rows of those of the tasks that have one.
func (s *Session) Tasks(ids ...ID) ([]Task, error) {
	return gather(ids, func(part []int64) ([]Task, error) { return all[Task](s.db.Where("execution_id IN ?", part)) })
}

// TasksOf gives a Task for each execution that is one, by its id, whether or not it has a row.
func (s *Session) TasksOf(executions ...Execution) (map[ID]Task, error) {
	tasks := map[ID]Task{}
	var ids []ID
	for i := range executions {
		if x := &executions[i]; x.IsTask() {
			tasks[x.ID] = Task{ExecutionID: x.ID, KindID: x.JobID, Policy: DefaultTaskPolicy}
			ids = append(ids, x.ID)
		}
	}
	rows, err := s.Tasks(ids...)
	for _, row := range rows {
		tasks[row.ExecutionID] = row
	}
	return tasks, err
}

// AddTasks stores those of the tasks that need a row.
func (s *Session) AddTasks(tasks []Task) error {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t Task) bool { return t.isPlain() })
	into := insertion{table: "belfry_tasks", columns: "execution_id, kind_id, task_key, policy, pool_id, secrets"}
	return insertPlain(s, into, tasks, func(t *Task) int { return len(t.Secrets) }, func(args []any, t *Task) []any {
		return append(args, int64(t.ExecutionID), int64(t.KindID), t.Key, string(t.Policy), int64(t.PoolID), t.Secrets)
	})
}

// WithdrawTasks deletes tasks that have not begun and whose queue rows are locked, so that they can be stored anew.
func (s *Session) WithdrawTasks(waiting []QueueKey) error {
	if err := s.DeleteQueueRows(waiting); err != nil {
		return err
	}
	for part := range slices.Chunk(keys(IDsOf(waiting, func(key QueueKey) ID { return key.Slot })), BatchSize) {
		if err := s.deleteWhere("belfry_tasks", "execution_id IN ?", part); err != nil {
			return err
		}
		if err := s.deleteWhere("belfry_executions", "id IN ?", part); err != nil {
			return err
		}
	}
	return nil
}

// WithoutUnfinishedTasks leaves out those of some executions that are unfinished tasks, and keeps the
// other tasks from being retried meanwhile.
func (s *Session) WithoutUnfinishedTasks(ids []ID) ([]ID, error) {
	tasks, err := gather(thoseOfTasks(ids), func(part []int64) ([]Execution, error) {
		return all[Execution](s.from("belfry_executions", "PRIMARY").Clauses(forUpdate).Select("id", "status").Where("id IN ?", part))
	})
	isUnfinished := make(map[ID]bool, len(tasks))
	for i := range tasks {
		isUnfinished[tasks[i].ID] = !tasks[i].Status.Finished()
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return isUnfinished[id] }), err
}

// thoseOfTasks returns the ids that may be those of tasks.
func thoseOfTasks(ids []ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return !id.MayBeTask() })
}

// deleteTasks goes before the deletion of at most BatchSize finished executions. The keys of the tasks among them hold on.
func (s *Session) deleteTasks(ids []ID) error {
	tasks, err := s.Tasks(thoseOfTasks(ids)...)
	if err != nil || len(tasks) == 0 {
		return err
	}
	if err := s.noteEndsInKeys(tasks); err != nil {
		return err
	}
	return s.deleteWhere("belfry_tasks", "execution_id IN ?", keys(IDsOf(tasks, func(t Task) ID { return t.ExecutionID })))
}

// MoveTask gives a waiting task, whose queue row is locked, another time.
func (s *Session) MoveTask(key QueueKey, at, notBefore int64) error {
	err := s.exec("UPDATE belfry_queue SET not_before = ?, expected_at = ? WHERE job_id = ? AND slot = ?", notBefore, notBefore, int64(key.JobID), int64(key.Slot))
	if err != nil {
		return err
	}
	return s.exec("UPDATE belfry_executions SET scheduled_at = ?, last_scheduled_at = ? WHERE id = ?", at, at, int64(key.Slot))
}

// TakeOutOfPool has waiting tasks wait for no pool.
func (s *Session) TakeOutOfPool(pool string, waiting []QueueKey) error {
	for part := range slices.Chunk(waiting, BatchSize) {
		update := "UPDATE " + s.through("belfry_queue", "PRIMARY") + " SET pool = '' WHERE (" + matchingKeys(part) + ") AND pool = ?"
		if err := s.exec(update, pool); err != nil {
			return err
		}
	}
	return nil
}
