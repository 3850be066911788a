package freshet

// #include "bridge.h"
import "C"

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"math"
	"sync"
	"time"
)

func init() { sql.Register("freshet", sqlDriver{}) }

type sqlDriver struct{}

func (sqlDriver) OpenConnector(dsn string) (driver.Connector, error) {
	config, err := ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return NewConnector(config)
}

// Open serves wrappers that know no connectors. The connection has a database to itself.
func (d sqlDriver) Open(dsn string) (driver.Conn, error) {
	opened, err := d.OpenConnector(dsn)
	if err != nil {
		return nil, err
	}
	connector := opened.(*Connector)
	c, err := connector.connect(nil)
	if err != nil {
		connector.Close()
		return nil, err
	}
	c.ownsConnector = true
	return c, nil
}

// Open is sql.Open with a Config in place of a data source name.
func Open(config Config) (*sql.DB, error) {
	connector, err := NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// Connector is an open database, for [sql.OpenDB]. All of its connections share that database, and
// closing the sql.DB closes it.
type Connector struct {
	onNotice func(string)
	// lifetime ends when Close begins, and the subscriptions with it.
	lifetime      context.Context
	endLifetime   context.CancelFunc
	subscriptions sync.WaitGroup
	// handle outlives every conn, so whoever holds an open one may use it.
	handle *C.freshet_db

	mutex sync.Mutex
	// conns is nil once Close has begun.
	conns map[*conn]struct{}
}

// NewConnector opens a database.
func NewConnector(config Config) (*Connector, error) {
	var lent loan
	defer lent.end()
	options, err := openOptions(config, &lent)
	if err != nil {
		return nil, err
	}
	var handle *C.freshet_db
	var failure *C.freshet_error
	status := C.freshet_open(&options, &handle, &failure)
	if err := takeError(status, failure); err != nil {
		return nil, err
	}
	connector := &Connector{onNotice: config.OnNotice, handle: handle, conns: map[*conn]struct{}{}}
	connector.lifetime, connector.endLifetime = context.WithCancel(context.Background())
	return connector, nil
}

func openOptions(config Config, lent *loan) (C.freshet_options, error) {
	options := C.freshet_options{
		size:             C.sizeof_freshet_options,
		path:             lent.optionalName(config.Path),
		memory_limit:     C.uint64_t(config.MemoryLimit),
		threads:          C.uint64_t(config.Threads),
		checkpoint_bytes: C.uint64_t(config.CheckpointBytes),
		sync:             C.uint32_t(config.Sync),
		sync_interval_ms: C.uint32_t((config.SyncInterval + time.Millisecond - 1) / time.Millisecond),
	}
	if config.SyncInterval < 0 || config.SyncInterval > math.MaxUint32*time.Millisecond {
		return options, newError(CodeInvalid, "the sync interval %v is out of range", config.SyncInterval)
	}
	if config.MustExist {
		options.flags |= C.FRESHET_OPEN_EXISTING
	}
	if config.AllowFiles {
		options.flags |= C.FRESHET_OPEN_ALLOW_FILES
	}
	if !config.ManualTick {
		options.flags |= C.FRESHET_OPEN_BACKGROUND_TICK
	}
	if !config.Clock.IsZero() {
		if !fitsMicros(config.Clock) {
			return options, timeOutOfRange(config.Clock)
		}
		options.flags |= C.FRESHET_OPEN_MANUAL_CLOCK
		options.now = C.int64_t(config.Clock.UnixMicro())
	}
	return options, lent.err
}

// Driver implements [driver.Connector].
func (*Connector) Driver() driver.Driver { return sqlDriver{} }

// Connect implements [driver.Connector].
func (d *Connector) Connect(context.Context) (driver.Conn, error) {
	return asDriverConn(d.connect(nil))
}

// asDriverConn keeps a nil pointer out of the interface.
func asDriverConn(c *conn, err error) (driver.Conn, error) {
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (d *Connector) connect(principal *Principal) (*conn, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.conns == nil {
		return nil, ErrClosed
	}
	handle, err := openConnection(d.handle, principal)
	if err != nil {
		return nil, err
	}
	c := &conn{connector: d, principal: principal, handle: handle, children: map[child]struct{}{}}
	d.conns[c] = struct{}{}
	return c, nil
}

func (d *Connector) forget(c *conn) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.conns, c)
}

// Close waits for the calls that are under way, and closes every connection, statement, result,
// appender and subscription. The directory is free when it returns.
func (d *Connector) Close() error {
	d.mutex.Lock()
	conns := d.conns
	d.conns = nil
	d.mutex.Unlock()
	if conns == nil {
		return ErrClosed
	}
	d.endLifetime()
	// Side by side, as a call on one connection may be waiting for the transaction of another.
	var closing sync.WaitGroup
	for c := range conns {
		closing.Add(1)
		go func() {
			defer closing.Done()
			c.disconnect()
		}()
	}
	closing.Wait()
	d.subscriptions.Wait()
	C.freshet_close(d.handle)
	return nil
}
