package store

import "database/sql"

// A task's id is given out before any unique key has seen it, since the caller's transaction stores
// it only among the arrivals. So it cannot be picked by chance, as other ids are. A process reserves
// one millisecond in SQL, and then owns a quarter of that millisecond's ids which nothing else uses.

const (
	taskBlockSize  = dueHalf / 4
	taskBlockStart = dueHalf - taskBlockSize
)

// TaskBlock is ids that one process may give to tasks.
type TaskBlock struct {
	Next, End ID
	// ReservedAt is by SQL's clock.
	ReservedAt int64
	// Database is the name of Belfry's database on a MySQL server, and is empty for the embedded one.
	Database string
}

// MayBeTask is true of every task's id, and of few others.
func (id ID) MayBeTask() bool {
	return id > 0 && id%(2*dueHalf)/taskBlockSize == taskBlockStart/taskBlockSize
}

// ReserveTaskBlock needs a transaction, which should end at once, since every process reserves through one row.
func (s *Session) ReserveTaskBlock() (TaskBlock, error) {
	greatest, database := "MAX", "''"
	if s.onMySQL() {
		greatest, database = "GREATEST", "DATABASE()"
	}
	if err := s.exec("UPDATE belfry_task_ids SET last_block = " + greatest + "(last_block + 1, " + s.sqlNow() + ") WHERE id = 1"); err != nil {
		return TaskBlock{}, err
	}
	scan := func(rows *sql.Rows, block *TaskBlock) error {
		var millisecond int64
		err := rows.Scan(&millisecond, &block.ReservedAt, &block.Database)
		block.Next = firstIDAt(millisecond) + taskBlockStart
		block.End = block.Next + taskBlockSize
		return err
	}
	blocks, err := selectPlain(s, scan, "SELECT last_block, "+s.sqlNow()+", "+database+" FROM belfry_task_ids WHERE id = 1")
	if len(blocks) == 0 {
		return TaskBlock{}, err
	}
	return blocks[0], err
}
