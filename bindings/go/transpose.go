package freshet

// #include "bridge.h"
import "C"

import (
	"math"
	"slices"
	"unsafe"
)

// leastRowsToTranspose is about where a batch repays the fixed cost of going in as columns.
const leastRowsToTranspose = 128

// tableColumn is one of those that a row needs.
type tableColumn struct {
	name   string
	isTime bool
}

func columnsOf(appender *C.freshet_appender) (columns []tableColumn) {
	for i := C.size_t(0); ; i++ {
		name := C.freshet_appender_column_name(appender, i)
		if name == nil {
			return columns
		}
		kind := C.freshet_appender_column_type(appender, i)
		isTime := kind == C.FRESHET_TYPE_TIMESTAMP || kind == C.FRESHET_TYPE_TIMESTAMP_NS
		columns = append(columns, tableColumn{C.GoString(name), isTime})
	}
}

// arrowFormats has the kinds of cell that can go in as a column.
var arrowFormats = map[C.uint32_t]string{
	C.BRIDGE_BOOLEAN: "b", C.BRIDGE_INT64: "l", C.BRIDGE_UINT64: "L", C.BRIDGE_DOUBLE: "g",
	C.BRIDGE_TIMESTAMP: "tsu:UTC", C.BRIDGE_TIMESTAMP_NS: "tsn:UTC", C.BRIDGE_TEXT: "U", C.BRIDGE_BLOB: "Z",
}

// transposed is the buffers of one column of a batch.
type transposed struct {
	// words has the values, or else the offsets of those that are in bytes.
	words []uint64
	bytes []byte
	// isNull is empty if no row is.
	isNull []bool
}

// transposer turns batches into columns, which the engine takes several times as fast as single values.
type transposer struct {
	table   []tableColumn
	buffers []transposed
}

// transpose returns columns that last until the next call. It returns nil if the batch is to go value by
// value: if it is small or has a row of another width, or a column has mixed kinds, intervals or defaults.
func (t *transposer) transpose(batch *Batch) []Column {
	stride := len(t.table) + 1
	if batch.rows < leastRowsToTranspose || len(batch.cells) != batch.rows*stride {
		return nil
	}
	if len(t.buffers) != len(t.table) {
		t.buffers = make([]transposed, len(t.table))
	}
	// No column may hold the end of a row, which leaves each of those in its place.
	columns := make([]Column, len(t.table))
	for i, target := range t.table {
		view := strided{batch.cells[i:], stride, batch.rows}
		var ok bool
		if columns[i], ok = t.buffers[i].fill(view, batch.heap, target); !ok {
			return nil
		}
	}
	return columns
}

// strided is the cells of one column.
type strided struct {
	cells        []C.bridge_cell
	stride, rows int
}

func (s strided) at(row int) *C.bridge_cell { return &s.cells[row*s.stride] }

// firstKind gives the kind of the first value that is not NULL, if there is one.
func (s strided) firstKind() C.uint32_t {
	for row := range s.rows {
		if kind := s.at(row).kind; kind != C.BRIDGE_NULL {
			return kind
		}
	}
	return C.BRIDGE_NULL
}

func (t *transposed) fill(view strided, heap []byte, target tableColumn) (Column, bool) {
	kind := view.firstKind()
	if kind == C.BRIDGE_NULL {
		// NULLs of any type would do, and text converts to all.
		kind = C.BRIDGE_TEXT
	}
	if arrowFormats[kind] == "" {
		return Column{}, false
	}
	t.words = slices.Grow(t.words[:0], view.rows+1)[:view.rows+1]
	t.isNull = t.isNull[:0]
	column := Column{name: target.name, format: arrowFormats[kind], rows: view.rows, values: addressOf(t.words)}
	var ok bool
	switch kind {
	case C.BRIDGE_TEXT, C.BRIDGE_BLOB:
		ok = t.gatherBytes(view, kind, heap)
		column.offsets, column.values = addressOf(t.words), addressOf(t.bytes)
	case C.BRIDGE_BOOLEAN:
		ok = t.gather(view, kind)
		column.values = t.truths(view.rows)
	default:
		if ok = t.gather(view, kind); !ok && target.isTime {
			// Batch.Time gives either kind of time, by the digits of the value.
			ok, column.format = t.gatherNanos(view), arrowFormats[C.BRIDGE_TIMESTAMP_NS]
		}
	}
	if len(t.isNull) != 0 {
		column = column.WithNulls(t.isNull)
	}
	return column, ok
}

// gather reports whether each cell is NULL or of the kind.
func (t *transposed) gather(view strided, kind C.uint32_t) bool {
	words, next := t.words[:view.rows], 0
	for row := range words {
		cell := &view.cells[next]
		if cell.kind != kind && !t.takeNull(cell, row, view.rows) {
			return false
		}
		words[row] = uint64(cell.bits)
		next += view.stride
	}
	return true
}

// gatherBytes is gather for values in the heap.
func (t *transposed) gatherBytes(view strided, kind C.uint32_t, heap []byte) bool {
	t.words[0] = 0
	ends, bytes, next := t.words[1:], t.bytes[:0], 0
	for row := range ends {
		cell := &view.cells[next]
		if cell.kind != kind && !t.takeNull(cell, row, view.rows) {
			return false
		}
		bytes = append(bytes, heap[cell.bits:][:cell.length]...)
		ends[row] = uint64(len(bytes))
		next += view.stride
	}
	t.bytes = bytes
	return true
}

// gatherNanos reports whether each cell is NULL or a time that fits a TIMESTAMP_NS.
func (t *transposed) gatherNanos(view strided) bool {
	for row := range view.rows {
		cell := view.at(row)
		count := int64(cell.bits)
		if cell.kind == C.BRIDGE_TIMESTAMP && count >= math.MinInt64/1000 && count <= math.MaxInt64/1000 {
			count *= 1000
		} else if cell.kind != C.BRIDGE_TIMESTAMP_NS && !t.takeNull(cell, row, view.rows) {
			return false
		}
		t.words[row] = uint64(count)
	}
	return true
}

// takeNull reports whether the cell is NULL, and if so notes that.
func (t *transposed) takeNull(cell *C.bridge_cell, row, rows int) bool {
	if cell.kind != C.BRIDGE_NULL {
		return false
	}
	if len(t.isNull) == 0 {
		t.isNull = append(t.isNull, make([]bool, rows)...)
	}
	t.isNull[row] = true
	return true
}

func (t *transposed) truths(rows int) unsafe.Pointer {
	flags := make([]bool, rows)
	for row := range flags {
		flags[row] = t.words[row] != 0
	}
	return bitmap(flags, true)
}
