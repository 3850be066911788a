package freshet

// #include "bridge.h"
import "C"

import (
	"context"
	"database/sql"
	"errors"
	"slices"
)

// Appender adds batches of rows to one table, with one call into C for each. A batch is one statement:
// all of its rows are added, or none. Goroutines may share an Appender, and then take turns.
// After a failure, the next batch looks the table up again by its name.
type Appender struct {
	table string
	conn  *conn
	// borrowed is the caller's connection behind conn, or nil if conn is the appender's own.
	borrowed *sql.Conn
	// handle is nil after a failure, until the next batch.
	handle     *C.freshet_appender
	transposer transposer
}

// NewAppender opens an appender, which the caller closes. On a *sql.DB it has a connection of its own,
// outside the pool. On a *sql.Conn it lasts no longer than that, and joins its transactions.
func NewAppender[H Handle](ctx context.Context, handle H, table string) (*Appender, error) {
	a := &Appender{table: table}
	a.borrowed, _ = any(handle).(*sql.Conn)
	err := withConn(ctx, handle, func(c *conn) (err error) {
		if a.conn = c; a.borrowed == nil {
			if a.conn, err = c.connector.connect(c.principal); err != nil {
				return err
			}
		}
		err = a.conn.call(ctx, a.open)
		if err != nil && a.borrowed == nil {
			a.conn.Close()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Appender) open() error {
	var lent loan
	defer lent.end()
	table := lent.name(a.table)
	if lent.err != nil {
		return lent.err
	}
	var handle *C.freshet_appender
	var failure *C.freshet_error
	status := C.freshet_appender_open(a.conn.handle, table, &handle, &failure)
	if status == C.FRESHET_OK {
		a.handle, a.transposer.table = handle, columnsOf(handle)
		a.conn.children[a] = struct{}{}
	}
	return takeError(status, failure)
}

func (a *Appender) free() {
	C.freshet_appender_close(a.handle)
	a.handle = nil
}

// Append commits the rows of a batch, which it leaves as it is. A bad value gives a [*RowError].
func (a *Appender) Append(ctx context.Context, batch *Batch) error {
	if err := batch.check(); err != nil {
		return err
	}
	return a.send(ctx, func() error {
		if columns := a.transposer.transpose(batch); columns != nil {
			// A refusal changes nothing, and the other way finds out which row it is for.
			if err := a.writeColumns(columns); !mayBlameRow(err) {
				return err
			}
		}
		return a.writeRows(batch)
	})
}

func mayBlameRow(err error) bool {
	var failure *Error
	return errors.As(err, &failure) &&
		slices.Contains([]Code{CodeData, CodeOverflow, CodeConstraint, CodeInvalid, CodeUnsupported}, failure.Code)
}

func (a *Appender) writeRows(batch *Batch) error {
	var accepted C.size_t
	var failure *C.freshet_error
	cells := (*C.bridge_cell)(addressOf(batch.cells))
	status := C.bridge_append_rows(a.handle, cells, C.size_t(len(batch.cells)), batch.heapChars(), &accepted, &failure)
	err := takeError(status, failure)
	if err != nil && int(accepted) < batch.rows {
		return &RowError{int(accepted), err}
	}
	return err
}

// AppendColumns commits columns of equal length, which is the fastest way in. They match the table's by
// name, and those that are missing take their default.
func (a *Appender) AppendColumns(ctx context.Context, columns ...Column) error {
	if err := checkColumns(columns); err != nil {
		return err
	}
	return a.send(ctx, func() error { return a.writeColumns(columns) })
}

func (a *Appender) writeColumns(columns []Column) error {
	var lent loan
	defer lent.end()
	described := make([]C.bridge_column, len(columns))
	for i, column := range columns {
		if column.pack != nil {
			packed := packings.Get().(*packing)
			defer packings.Put(packed)
			column.pack(packed)
			column.offsets, column.values = addressOf(packed.offsets), addressOf(packed.joined)
		}
		described[i] = C.bridge_column{
			name:     lent.name(column.name),
			format:   lent.name(column.format),
			validity: C.uintptr_t(uintptr(lent.pointer(column.validity))),
			offsets:  C.uintptr_t(uintptr(lent.pointer(column.offsets))),
			values:   C.uintptr_t(uintptr(lent.pointer(column.values))),
		}
	}
	if lent.err != nil {
		return lent.err
	}
	var failure *C.freshet_error
	status := C.bridge_append_columns(a.handle, &described[0], C.size_t(len(columns)), C.int64_t(columns[0].rows), &failure)
	return takeError(status, failure)
}

func (a *Appender) send(ctx context.Context, write func() error) error {
	if a == nil || a.conn == nil {
		return ErrClosed
	}
	call := func(any) error {
		return a.conn.call(ctx, func() error {
			if _, open := a.conn.children[a]; !open {
				return ErrClosed
			}
			if a.handle == nil {
				if err := a.open(); err != nil {
					return err
				}
			}
			err := write()
			if err != nil {
				// This drops the gathered rows, and lets the next batch find a table that was replaced.
				a.free()
			}
			return err
		})
	}
	if a.borrowed != nil {
		// This fails once the connection has gone back to the pool, where it is someone else's.
		return a.borrowed.Raw(call)
	}
	return call(nil)
}

// Close frees the appender. No rows are pending, as each batch is committed when it is appended.
func (a *Appender) Close() error {
	switch {
	case a == nil || a.conn == nil:
		return ErrClosed
	case a.borrowed == nil:
		return a.conn.Close()
	}
	return a.conn.release(a)
}
