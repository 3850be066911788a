package freshet

// #include "bridge.h"
import "C"

import (
	"context"
	"database/sql/driver"
)

// prepared is a statement's C handle. Its methods need the connection's mutex.
type prepared struct{ handle *C.freshet_statement }

// parse reads the first statement of a text. Without `consumed`, there must be no second.
func (c *conn) parse(text string, consumed *C.size_t) (prepared, error) {
	var handle *C.freshet_statement
	var failure *C.freshet_error
	status := C.freshet_prepare(c.handle, charsOf(text), C.size_t(len(text)), &handle, consumed, &failure)
	return prepared{handle}, takeError(status, failure)
}

func (c *conn) parseOne(text string) (prepared, error) {
	p, err := c.parse(text, nil)
	if err == nil && p.handle == nil {
		err = newError(CodeSyntax, "expected a statement")
	}
	return p, err
}

func (p *prepared) free() {
	C.freshet_statement_close(p.handle)
	p.handle = nil
}

func (p *prepared) bind(arguments []driver.NamedValue) error {
	if p.handle == nil {
		return ErrClosed
	}
	if wanted := int(C.freshet_parameter_count(p.handle)); len(arguments) > wanted {
		return newError(CodeMisuse, "%d arguments for %d parameters", len(arguments), wanted)
	}
	if len(arguments) == 0 {
		return nil
	}
	var values Batch
	for _, argument := range arguments {
		values.Value(argument.Value)
	}
	if values.err != nil {
		return values.err
	}
	status := C.bridge_bind(p.handle, &values.cells[0], C.size_t(len(values.cells)), values.heapChars())
	if status != C.FRESHET_OK {
		return newError(Code(status), "%s", C.GoString(C.freshet_bind_message(p.handle)))
	}
	return nil
}

func (p *prepared) run(ctx context.Context, arguments []driver.NamedValue) (*C.freshet_result, error) {
	if err := p.bind(arguments); err != nil {
		return nil, err
	}
	var result *C.freshet_result
	var failure *C.freshet_error
	status := C.freshet_run(p.handle, &result, &failure)
	if err := takeError(status, failure); err != nil {
		return nil, err
	}
	fillReport(ctx, result)
	return result, nil
}

func (p *prepared) exec(ctx context.Context, arguments []driver.NamedValue) (rowsChanged, error) {
	result, err := p.run(ctx, arguments)
	if err != nil {
		return 0, err
	}
	defer C.freshet_result_close(result)
	var failure *C.freshet_error
	status := C.bridge_drain(result, &failure)
	return rowsChanged(C.freshet_result_rows_changed(result)), takeError(status, failure)
}

type rowsChanged int64

func (r rowsChanged) RowsAffected() (int64, error) { return int64(r), nil }

func (rowsChanged) LastInsertId() (int64, error) {
	return 0, newError(CodeUnsupported, "rows have no ids: use INSERT ... RETURNING")
}

func (c *conn) ExecContext(ctx context.Context, text string, arguments []driver.NamedValue) (driver.Result, error) {
	var changed rowsChanged
	err := c.call(ctx, func() (err error) {
		if len(arguments) == 0 {
			changed, err = c.execScript(ctx, text)
			return err
		}
		p, err := c.parseOne(text)
		if err != nil {
			return err
		}
		defer p.free()
		changed, err = p.exec(ctx, arguments)
		return err
	})
	return changed, err
}

// execScript stands in for freshet_execute, which does not count rows.
func (c *conn) execScript(ctx context.Context, script string) (total rowsChanged, err error) {
	for offset := 0; offset < len(script); {
		var consumed C.size_t
		p, err := c.parse(script[offset:], &consumed)
		if p.handle == nil {
			return total, placeAfter(script[:offset], err)
		}
		var changed rowsChanged
		if err = ctx.Err(); err == nil {
			changed, err = p.exec(ctx, nil)
		}
		p.free()
		if err != nil {
			return total, placeAfter(script[:offset], err)
		}
		total += changed
		offset += int(consumed)
	}
	return total, nil
}

func (c *conn) QueryContext(ctx context.Context, text string, arguments []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, func() (*C.freshet_result, error) {
		p, err := c.parseOne(text)
		if err != nil {
			return nil, err
		}
		defer p.free()
		return p.run(ctx, arguments)
	})
}

type statement struct {
	prepared
	conn       *conn
	parameters int
}

func (c *conn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *conn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	s := &statement{conn: c}
	err := c.call(ctx, func() (err error) {
		if s.prepared, err = c.parseOne(text); err == nil {
			s.parameters = int(C.freshet_parameter_count(s.handle))
			c.children[s] = struct{}{}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *statement) NumInput() int { return s.parameters }
func (s *statement) Close() error  { return s.conn.release(s) }

func (s *statement) ExecContext(ctx context.Context, arguments []driver.NamedValue) (driver.Result, error) {
	var changed rowsChanged
	err := s.conn.call(ctx, func() (err error) {
		changed, err = s.exec(ctx, arguments)
		return err
	})
	return changed, err
}

func (s *statement) QueryContext(ctx context.Context, arguments []driver.NamedValue) (driver.Rows, error) {
	return s.conn.query(ctx, func() (*C.freshet_result, error) { return s.run(ctx, arguments) })
}

func (s *statement) Exec(values []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), positional(values))
}

func (s *statement) Query(values []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), positional(values))
}

func positional[T any](values []T) []driver.NamedValue {
	arguments := make([]driver.NamedValue, len(values))
	for i, value := range values {
		arguments[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return arguments
}
