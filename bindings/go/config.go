package freshet

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Sync says when commits are made safe from a power cut.
type Sync uint32

const (
	SyncFull     Sync = iota // before each returns
	SyncInterval             // by the first commit or tick after Config.SyncInterval
	SyncOff                  // at checkpoints, and when a live view flushes
	SyncShared               // before each returns, but concurrent writers share a sync
)

var syncNames = map[string]Sync{"full": SyncFull, "interval": SyncInterval, "off": SyncOff, "shared": SyncShared}

// Config describes a database to open. The zero value is one in memory.
type Config struct {
	// Path is the database's directory, or empty for a database in memory.
	Path string
	// MustExist makes a missing database an error, rather than create it.
	MustExist bool
	// AllowFiles lets COPY read and write files.
	AllowFiles bool
	// ManualTick leaves background work to calls of [Tick].
	ManualTick bool
	// Clock, unless it is zero, starts a clock that only SET clock moves.
	Clock time.Time
	// MemoryLimit bounds the bytes of data, view state and running queries; 0 for no limit.
	MemoryLimit uint64
	// Threads is how many may share a large commit, backfill or scan; 0 for 1. Results do not depend on it.
	Threads uint64
	// CheckpointBytes is the size of the log that makes a checkpoint due; 0 for the default.
	CheckpointBytes uint64
	Sync            Sync
	// SyncInterval is rounded up to milliseconds; 0 for one second.
	SyncInterval time.Duration
	// OnNotice receives remarks such as "column x was skipped", before the call that caused them returns
	// and on its goroutine. It may use the sql.DB, but not the Conn or Tx of that call, which is still taken.
	OnNotice func(notice string)
}

// ParseDSN reads a data source name: a directory, or "" or ":memory:", and then perhaps "?" and options
// in the form of a URL's query. The last "?" counts, so a directory whose name has one needs another.
func ParseDSN(dsn string) (Config, error) {
	config := Config{Path: dsn}
	var query string
	if mark := strings.LastIndexByte(dsn, '?'); mark >= 0 {
		config.Path, query = dsn[:mark], dsn[mark+1:]
	}
	if config.Path == ":memory:" {
		config.Path = ""
	}
	options, err := url.ParseQuery(query)
	if err != nil {
		return Config{}, newError(CodeInvalid, "bad options: %v", err)
	}
	for name, values := range options {
		if err := config.set(name, values[len(values)-1]); err != nil {
			return Config{}, newError(CodeInvalid, "option %q: %v", name, err)
		}
	}
	return config, nil
}

func (c *Config) set(name, value string) (err error) {
	switch name {
	case "must_exist":
		c.MustExist, err = strconv.ParseBool(value)
	case "allow_files":
		c.AllowFiles, err = strconv.ParseBool(value)
	case "manual_tick":
		c.ManualTick, err = strconv.ParseBool(value)
	case "clock":
		c.Clock, err = time.Parse(time.RFC3339, value)
	case "memory_limit":
		c.MemoryLimit, err = strconv.ParseUint(value, 10, 64)
	case "threads":
		c.Threads, err = strconv.ParseUint(value, 10, 64)
	case "checkpoint_bytes":
		c.CheckpointBytes, err = strconv.ParseUint(value, 10, 64)
	case "sync":
		var known bool
		if c.Sync, known = syncNames[value]; !known {
			err = errors.New("it must be full, shared, interval or off")
		}
	case "sync_interval":
		c.SyncInterval, err = time.ParseDuration(value)
	default:
		err = errors.New("there is no such option")
	}
	return err
}
