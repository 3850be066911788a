package freshet

import (
	"slices"
	"sync"
	"time"
	"unsafe"
)

// Column is the values of one named column, laid out as an Arrow array, for [Appender.AppendColumns].
type Column struct {
	name string
	// format is the type, in the notation of the Arrow C Data Interface.
	format                    string
	rows                      int
	validity, offsets, values unsafe.Pointer
	// pack, if set, makes the offsets and the values when the column is appended.
	pack func(*packing)
	err  error
}

// Number is a type whose slices the engine reads in place.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Numbers makes a column that refers to the slice, without a copy.
func Numbers[T Number](name string, values []T) Column {
	var format string
	switch any(values).(type) {
	case []int8:
		format = "c"
	case []int16:
		format = "s"
	case []int32:
		format = "i"
	case []int64:
		format = "l"
	case []uint8:
		format = "C"
	case []uint16:
		format = "S"
	case []uint32:
		format = "I"
	case []uint64:
		format = "L"
	case []float32:
		format = "f"
	case []float64:
		format = "g"
	}
	return fixedWidth(name, format, values)
}

// UnixMicros makes a column of times from microseconds since 1970, without a copy.
func UnixMicros(name string, values []int64) Column { return fixedWidth(name, "tsu:UTC", values) }

// UnixNanos makes a column of times from nanoseconds since 1970, without a copy.
func UnixNanos(name string, values []int64) Column { return fixedWidth(name, "tsn:UTC", values) }

// Times makes a column of TIMESTAMP, or of TIMESTAMP_NS if any value has a fraction of a microsecond.
// The zero time counts as year 1, so it cannot stand beside such a value, even under a NULL.
func Times(name string, values []time.Time) Column {
	fits, count, column := fitsMicros, time.Time.UnixMicro, UnixMicros
	if slices.ContainsFunc(values, needsNanos) {
		fits, count, column = fitsNanos, time.Time.UnixNano, UnixNanos
	}
	counts := make([]int64, len(values))
	for i, value := range values {
		if !fits(value) {
			return Column{name: name, err: &RowError{i, timeOutOfRange(value)}}
		}
		counts[i] = count(value)
	}
	return column(name, counts)
}

// Bools makes a column of booleans.
func Bools(name string, values []bool) Column {
	return Column{name: name, format: "b", rows: len(values), values: bitmap(values, true)}
}

// Texts makes a column of UTF-8, which refers to the slice until it is appended.
func Texts(name string, values []string) Column {
	return Column{name: name, format: "U", rows: len(values), pack: func(into *packing) { into.packTexts(values) }}
}

// Blobs is Texts for bytes. A nil slice is empty: use WithNulls for NULL.
func Blobs(name string, values [][]byte) Column {
	return Column{name: name, format: "Z", rows: len(values), pack: func(into *packing) { into.packBlobs(values) }}
}

// WithNulls returns the column with NULL in each row for which isNull is true.
func (c Column) WithNulls(isNull []bool) Column {
	if c.err == nil && len(isNull) != c.rows {
		c.err = newError(CodeMisuse, "column %q has %d values and %d null flags", c.name, c.rows, len(isNull))
	}
	c.validity = bitmap(isNull, false)
	return c
}

func fixedWidth[T Number](name, format string, values []T) Column {
	return Column{name: name, format: format, rows: len(values), values: addressOf(values)}
}

// packing is the buffers of a column of variable width.
type packing struct {
	offsets []int64
	joined  []byte
}

// start empties the buffers, and returns where the end of each value goes.
func (p *packing) start(rows int) (ends []int64) {
	p.offsets, p.joined = slices.Grow(p.offsets[:0], rows+1)[:rows+1], p.joined[:0]
	p.offsets[0] = 0
	return p.offsets[1:]
}

func (p *packing) packBlobs(values [][]byte) {
	ends := p.start(len(values))
	for i, value := range values {
		p.joined = append(p.joined, value...)
		ends[i] = int64(len(p.joined))
	}
}

func (p *packing) packTexts(values []string) {
	ends := p.start(len(values))[:len(values)]
	room, used := p.joined[:cap(p.joined)], 0
	for i, value := range values {
		size := len(value)
		if size >= 4 && size <= 8 && used+size <= len(room) {
			// Two copies that overlap need no call, which for a short name is most of the work.
			to := unsafe.Add(unsafe.Pointer(unsafe.SliceData(room)), used)
			from := unsafe.Pointer(unsafe.StringData(value))
			*(*[4]byte)(to) = *(*[4]byte)(from)
			*(*[4]byte)(unsafe.Add(to, size-4)) = *(*[4]byte)(unsafe.Add(from, size-4))
		} else {
			room = append(room[:used], value...)
			room = room[:cap(room)]
		}
		used += size
		ends[i] = int64(used)
	}
	p.joined = room[:used]
}

// packings spares each batch the cost of fresh buffers, and of collecting them.
var packings = sync.Pool{New: func() any { return new(packing) }}

// bitmap has a bit set for each flag that equals `set`.
func bitmap(flags []bool, set bool) unsafe.Pointer {
	bits := make([]byte, (len(flags)+7)/8)
	for i, flag := range flags {
		if flag == set {
			bits[i/8] |= 1 << (i % 8)
		}
	}
	return addressOf(bits)
}

// checkColumns makes sure that the engine reads no buffer past its end.
func checkColumns(columns []Column) error {
	if len(columns) == 0 {
		return newError(CodeMisuse, "there are no columns")
	}
	for _, column := range columns {
		switch {
		case column.err != nil:
			return column.err
		case column.format == "":
			return newError(CodeMisuse, "a Column is the zero value")
		case column.rows != columns[0].rows:
			return newError(CodeMisuse, "column %q has %d values, and column %q has %d",
				columns[0].name, columns[0].rows, column.name, column.rows)
		}
	}
	return nil
}
