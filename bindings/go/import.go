package freshet

// #include "bridge.h"
import "C"

import (
	"context"
	"io"
	"os"
)

// ImportOptions tunes [Import].
type ImportOptions struct {
	// Name stands for the input in messages.
	Name string
	// Format is "csv", "tsv" or "jsonl". If it is empty, the name's extension decides, or else the first line.
	Format string
	// Create makes a missing table, with types inferred from the first rows.
	Create bool
	// SkipErrors reports bad rows in a notice, instead of rejecting everything.
	SkipErrors bool
	// CopyOptions has more, as COPY has them between its parentheses: "DELIMITER ';', DECIMAL ','".
	CopyOptions string
}

// Import reads rows into a table as COPY does, in one commit, and returns their number.
//
// It reads all of the input first, and keeps what exceeds 4 MiB in a temporary file. So a slow reader
// holds up no writer, and a reader may itself use the database.
func Import[H Handle](ctx context.Context, handle H, table string, input io.Reader, options ImportOptions) (uint64, error) {
	var lent loan
	defer lent.end()
	tableName := lent.name(table)
	given := C.freshet_import_options{
		size:    C.sizeof_freshet_import_options,
		name:    lent.optionalName(options.Name),
		format:  lent.optionalName(options.Format),
		options: lent.optionalName(options.CopyOptions),
	}
	if options.Create {
		given.flags |= C.FRESHET_IMPORT_CREATE
	}
	if options.SkipErrors {
		given.flags |= C.FRESHET_IMPORT_SKIP_ERRORS
	}
	if lent.err != nil {
		return 0, lent.err
	}
	if input == nil {
		return 0, newError(CodeMisuse, "the input is nil")
	}
	head, tail, err := spool(cancellableReader{ctx, input})
	if err != nil {
		return 0, err
	}
	tailDescriptor := C.int(-1)
	if tail != nil {
		defer tail.Close()
		tailDescriptor = C.int(tail.Fd())
	}
	var rows C.uint64_t
	err = callOn(ctx, handle, func(c *conn) error {
		var failure *C.freshet_error
		status := C.bridge_import(c.handle, tableName, given, (*C.char)(addressOf(head)), C.size_t(len(head)),
			tailDescriptor, &rows, &failure)
		return takeError(status, failure)
	})
	return uint64(rows), err
}

const maxSpoolMemory = 4 << 20

// spool reads the start of the input into memory, and any rest into a file without a name.
func spool(input io.Reader) (head []byte, tail *os.File, err error) {
	head, err = io.ReadAll(io.LimitReader(input, maxSpoolMemory))
	if err != nil || len(head) < maxSpoolMemory {
		return head, nil, err
	}
	if tail, err = os.CreateTemp("", "freshet-import-"); err != nil {
		return nil, nil, err
	}
	if err = os.Remove(tail.Name()); err == nil {
		_, err = io.Copy(tail, input)
	}
	if err == nil {
		_, err = tail.Seek(0, io.SeekStart)
	}
	if err != nil {
		tail.Close()
		return nil, nil, err
	}
	return head, tail, nil
}

type cancellableReader struct {
	ctx   context.Context
	input io.Reader
}

func (r cancellableReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.input.Read(buffer)
}
