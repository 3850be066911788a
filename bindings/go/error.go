package freshet

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// ErrClosed is returned for a use of something that has been closed, or whose database has.
var ErrClosed = errors.New("freshet: already closed")

// Code is the kind of an [Error].
type Code int

const (
	CodeSyntax      Code = C.FRESHET_SYNTAX
	CodeInvalid     Code = C.FRESHET_INVALID   // well-formed, but meaningless: wrong types, a broken rule
	CodeNotFound    Code = C.FRESHET_NOT_FOUND // a table, column, function, zone or file
	CodeExists      Code = C.FRESHET_EXISTS
	CodeData        Code = C.FRESHET_DATA // a value that does not convert, or a malformed file
	CodeOverflow    Code = C.FRESHET_OVERFLOW
	CodeConstraint  Code = C.FRESHET_CONSTRAINT
	CodeUnsupported Code = C.FRESHET_UNSUPPORTED
	CodeMemory      Code = C.FRESHET_MEMORY
	CodeIO          Code = C.FRESHET_IO
	CodeInterrupted Code = C.FRESHET_INTERRUPTED
	CodeMisuse      Code = C.FRESHET_MISUSE
	CodeCorrupt     Code = C.FRESHET_CORRUPT // a stored file is damaged
	CodeBusy        Code = C.FRESHET_BUSY    // the database is open elsewhere, or a transaction is in the way
	CodeDenied      Code = C.FRESHET_DENIED  // a permission is lacking, or a password is wrong
)

// Error is a failure that the engine or this package reports. Find it with [errors.As].
type Error struct {
	Code    Code
	Message string
	// Hint suggests a remedy, or is empty.
	Hint string
	// Line and Column, in characters, place the fault in the SQL text. They count from 1, and are 0 if
	// it has no place.
	Line, Column int
	// Offset and Length give the same place in bytes.
	Offset, Length int
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return "freshet: " + e.Message
	}
	return fmt.Sprintf("freshet: %d:%d: %s", e.Line, e.Column, e.Message)
}

func newError(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// takeError converts the outcome of a C call, and frees its error object.
func takeError(status C.freshet_status, failure *C.freshet_error) error {
	if status == C.FRESHET_OK || status == C.FRESHET_ROW || status == C.FRESHET_DONE {
		return nil
	}
	if failure == nil {
		return newError(Code(status), "the call failed with status %d", status)
	}
	defer C.freshet_error_free(failure)
	return &Error{
		Code:    Code(status),
		Message: C.GoString(C.freshet_error_message(failure)),
		Hint:    C.GoString(C.freshet_error_hint(failure)),
		Line:    int(C.freshet_error_line(failure)),
		Column:  int(C.freshet_error_column(failure)),
		Offset:  int(C.freshet_error_offset(failure)),
		Length:  int(C.freshet_error_length(failure)),
	}
}

// placeAfter moves the position of an error past the text that precedes its statement.
func placeAfter(preceding string, err error) error {
	var failure *Error
	if !errors.As(err, &failure) || failure.Line == 0 {
		return err
	}
	if failure.Line == 1 {
		failure.Column += utf8.RuneCountInString(preceding[strings.LastIndexByte(preceding, '\n')+1:])
	}
	failure.Line += strings.Count(preceding, "\n")
	failure.Offset += len(preceding)
	return err
}
