package freshet

// #include "bridge.h"
import "C"

import (
	"context"
	"time"
)

// Tick does due background work, and stops after about budgetRows rows of it unless that is 0. It returns
// when there is more, or the zero time for never. The context cannot stop it once it has begun.
func Tick[H Handle](ctx context.Context, handle H, budgetRows uint64) (next time.Time, err error) {
	var due C.int64_t
	err = callOn(ctx, handle, func(c *conn) error {
		var failure *C.freshet_error
		status := C.freshet_tick(c.connector.handle, C.uint64_t(budgetRows), &due, &failure)
		return takeError(status, failure)
	})
	if err != nil || due == C.FRESHET_NEVER {
		return time.Time{}, err
	}
	return time.UnixMicro(int64(due)).UTC(), nil
}

// Backup copies the database, as of one commit, into an empty or missing directory while writes go on.
// The context cannot stop it once it has begun.
func Backup[H Handle](ctx context.Context, handle H, directory string) error {
	var lent loan
	defer lent.end()
	path := lent.name(directory)
	if lent.err != nil {
		return lent.err
	}
	return asAdmin(ctx, handle, "back it up", func(c *conn) error {
		var failure *C.freshet_error
		status := C.freshet_backup(c.connector.handle, path, nil, &failure)
		return takeError(status, failure)
	})
}

// Check verifies every stored checksum, and every view against its query. The context cannot stop it once
// it has begun.
func Check[H Handle](ctx context.Context, handle H) error {
	return asAdmin(ctx, handle, "check it", func(c *conn) error {
		var failure *C.freshet_error
		status := C.freshet_check(c.connector.handle, &failure)
		return takeError(status, failure)
	})
}

// MemoryUsed returns the bytes that are now charged to the memory limit.
func MemoryUsed[H Handle](ctx context.Context, handle H) (bytes uint64, err error) {
	err = callOn(ctx, handle, func(c *conn) error {
		bytes = uint64(C.freshet_memory_used(c.connector.handle))
		return nil
	})
	return bytes, err
}
