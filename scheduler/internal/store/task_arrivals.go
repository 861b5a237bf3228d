package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An arrival is a task that an application has inserted in its own transaction. That insert reads
// nothing and can conflict with nothing, and others see the row only once it is committed. So a
// transaction that is left open holds nobody up. A later transaction moves the task to the queue.

// ArrivalInserts gives the statements that store tasks as arrivals in a MySQL database. Every value is a
// number or a hex literal, so neither the character set nor the SQL mode of the caller's connection
// can change it, and the driver prepares nothing.
func ArrivalInserts(database string, tasks []*NewTask) (inserts []string, err error) {
	const arrivedAt = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"
	head := "INSERT INTO `" + strings.ReplaceAll(database, "`", "``") + "`.belfry_task_arrivals (execution_id, task_key, arrived_at, secrets, task) VALUES "
	var rows []string
	size := 0
	for i, task := range tasks {
		encoded, err := json.Marshal(task)
		if err != nil {
			return nil, err
		}
		key := "NULL"
		if task.Key != "" {
			key = fmt.Sprintf("x'%x'", task.Key)
		}
		row := fmt.Sprintf("(%d, %s, %s, x'%x', x'%x')", int64(task.ExecutionID), key, arrivedAt, task.Secrets, encoded)
		rows = append(rows, row)
		size += len(row)
		if size > statementBytes || i == len(tasks)-1 {
			inserts = append(inserts, head+strings.Join(rows, ", "))
			rows, size = nil, 0
		}
	}
	return inserts, nil
}

func scanID(rows *sql.Rows, id *ID) error { return rows.Scan((*int64)(id)) }

// ArrivedIDs lists the first committed arrivals, or the last ones. It takes no lock.
func (s *Session) ArrivedIDs(newestFirst bool) ([]ID, error) {
	order := "execution_id"
	if newestFirst {
		order += " DESC"
	}
	return selectPlain(s, scanID, "SELECT execution_id FROM "+s.through("belfry_task_arrivals", "PRIMARY")+" ORDER BY "+order+" LIMIT ?", BatchSize)
}

// HasArrived reports whether a task is among the committed arrivals. It takes no lock.
func (s *Session) HasArrived(id ID) (bool, error) {
	ids, err := selectPlain(s, scanID, "SELECT execution_id FROM belfry_task_arrivals WHERE execution_id = ?", int64(id))
	return len(ids) > 0, err
}

// ArrivedWithKeys lists the committed arrivals that have one of the keys, in any kind. It takes no lock.
func (s *Session) ArrivedWithKeys(taskKeys []string) (ids []ID, err error) {
	for part := range slices.Chunk(taskKeys, BatchSize) {
		found, err := pluck[ID](s.from("belfry_task_arrivals", "task_arrivals_key").Where("task_key IN ?", part), "execution_id")
		if err != nil {
			return nil, err
		}
		ids = append(ids, found...)
	}
	return ids, nil
}

// TakeArrivals deletes and returns those of some committed arrivals that are still there. It waits for a transaction that is taking them.
func (s *Session) TakeArrivals(ids []ID) ([]*NewTask, error) { return s.takeArrivals(ids, waitForLock) }

// TakeFreeArrivals leaves out those that another transaction is taking.
func (s *Session) TakeFreeArrivals(ids []ID) ([]*NewTask, error) { return s.takeArrivals(ids, ifFree) }

func (s *Session) takeArrivals(ids []ID, lock string) ([]*NewTask, error) {
	return gather(ids, func(part []int64) ([]*NewTask, error) {
		tasks, err := selectPlain(s, scanArrival, "SELECT execution_id, arrived_at, secrets, task FROM "+s.through("belfry_task_arrivals", "PRIMARY")+
			" WHERE execution_id IN "+list(part)+s.locking(lock))
		if err != nil || len(tasks) == 0 {
			return nil, err
		}
		taken := keys(IDsOf(tasks, func(task *NewTask) ID { return task.ExecutionID }))
		return tasks, s.deleteArrivals(taken)
	})
}

// deleteArrivals joins the ids to the table, so that it looks each one up. For a list, MariaDB scans a
// small table whatever index it is told to use, and then waits for the rows of every open transaction.
func (s *Session) deleteArrivals(ids []int64) error {
	selects := make([]string, len(ids))
	for i, id := range ids {
		selects[i] = "SELECT " + strconv.FormatInt(id, 10) + " AS id"
	}
	return s.exec("DELETE belfry_task_arrivals FROM (" + strings.Join(selects, " UNION ALL ") + ") AS taken STRAIGHT_JOIN " +
		s.through("belfry_task_arrivals", "PRIMARY") + " ON execution_id = taken.id")
}

func scanArrival(rows *sql.Rows, into **NewTask) error {
	task := &NewTask{}
	*into = task
	var encoded sql.RawBytes
	if err := rows.Scan((*int64)(&task.ExecutionID), &task.ArrivedAt, &task.Secrets, &encoded); err != nil {
		return err
	}
	return json.Unmarshal(encoded, task)
}

// CompareArrivals is the order in which tasks were inserted.
func CompareArrivals(a, b *NewTask) int {
	return cmp.Or(cmp.Compare(a.ArrivedAt, b.ArrivedAt), cmp.Compare(a.ExecutionID, b.ExecutionID))
}
