package freshet

// #include "bridge.h"
import "C"

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
)

// Handle is where a function of this package does its work. A *sql.DB lends it any connection. With a
// *sql.Conn, it takes part in that connection's transaction and settings.
type Handle interface{ *sql.DB | *sql.Conn }

// withConn lends the driver's connection behind a handle.
func withConn[H Handle](ctx context.Context, handle H, use func(*conn) error) error {
	if handle == nil {
		return newError(CodeMisuse, "the database or connection is nil")
	}
	pooled, isConn := any(handle).(*sql.Conn)
	if !isConn {
		var err error
		if pooled, err = any(handle).(*sql.DB).Conn(ctx); err != nil {
			return err
		}
		defer pooled.Close()
	}
	return pooled.Raw(func(raw any) error {
		c, ours := raw.(*conn)
		if !ours {
			return newError(CodeMisuse, "a %T is not a connection of this driver", raw)
		}
		return use(c)
	})
}

// callOn is conn.call for a handle.
func callOn[H Handle](ctx context.Context, handle H, work func(*conn) error) error {
	return withConn(ctx, handle, func(c *conn) error {
		return c.call(ctx, func() error { return work(c) })
	})
}

// A child is a C handle that is used under its connection's mutex, and freed with it at the latest.
type child interface{ free() }

type conn struct {
	connector     *Connector
	ownsConnector bool
	// principal is nil for admin.
	principal *Principal

	mutex sync.Mutex
	// handle is nil once closed.
	handle   *C.freshet_connection
	children map[child]struct{}
}

// call does work that uses the connection or its children: alone, only while it is open, and interrupted
// if the context ends. It then passes on the notices.
func (c *conn) call(ctx context.Context, work func() error) error {
	notices, err := c.callLocked(ctx, work)
	for _, notice := range notices {
		c.connector.onNotice(notice)
	}
	return err
}

func (c *conn) callLocked(ctx context.Context, work func() error) (notices []string, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.handle == nil {
		return nil, ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if ctx.Done() != nil {
		defer c.interruptWhenDone(ctx)()
	}
	if err = work(); err != nil && ctx.Err() != nil && isInterruption(err) {
		err = ctx.Err()
	}
	return c.takeNotices(), err
}

func isInterruption(err error) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Code == CodeInterrupted
}

// interruptWhenDone watches a context until stop returns. No interrupt comes or lingers after that.
func (c *conn) interruptWhenDone(ctx context.Context) (stop func()) {
	interrupted := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		C.freshet_interrupt_all(c.handle)
		close(interrupted)
	})
	return func() {
		if !unwatch() {
			<-interrupted
			C.freshet_clear_interrupt(c.handle)
		}
	}
}

func (c *conn) takeNotices() (notices []string) {
	for c.connector.onNotice != nil {
		notice := C.freshet_next_notice(c.handle)
		if notice == nil {
			break
		}
		notices = append(notices, C.GoString(notice))
	}
	return notices
}

// release frees a child, unless that has been done.
func (c *conn) release(owned child) error {
	return c.call(context.Background(), func() error {
		if _, open := c.children[owned]; !open {
			return ErrClosed
		}
		delete(c.children, owned)
		owned.free()
		return nil
	})
}

// disconnect reports whether the connection was open.
func (c *conn) disconnect() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.handle == nil {
		return false
	}
	for owned := range c.children {
		owned.free()
	}
	C.freshet_disconnect(c.handle)
	c.handle, c.children = nil, nil
	return true
}

func (c *conn) Close() error {
	if !c.disconnect() {
		return ErrClosed
	}
	c.connector.forget(c)
	if c.ownsConnector {
		return c.connector.Close()
	}
	return nil
}

// IsValid keeps a connection out of the pool if a bare BEGIN has left a transaction open on it.
func (c *conn) IsValid() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.handle != nil && C.freshet_in_transaction(c.handle) == 0
}

func (c *conn) ResetSession(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

func (c *conn) CheckNamedValue(argument *driver.NamedValue) (err error) {
	if argument.Name != "" {
		return newError(CodeUnsupported, "parameters have no names: write $1 or ? for %q", argument.Name)
	}
	argument.Value, err = normalize(argument.Value)
	return err
}
