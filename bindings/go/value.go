package freshet

import (
	"database/sql/driver"
	"math"
	"reflect"
	"time"
)

// Interval is a value of the type INTERVAL. Months and days are kept apart, as their lengths vary.
type Interval struct {
	Months, Days int32
	Microseconds int64
}

// normalize reduces a value to one of the types that Batch has a method for.
func normalize(value any) (any, error) {
	switch v := value.(type) {
	case nil, bool, int64, uint64, float64, string, []byte, time.Time, Interval:
		return value, nil
	case int:
		return int64(v), nil
	case time.Duration:
		if v%time.Microsecond != 0 {
			return nil, newError(CodeData, "an interval cannot hold the nanoseconds of %v", v)
		}
		return Interval{Microseconds: v.Microseconds()}, nil
	}
	reflected := reflect.ValueOf(value)
	if reflected.Kind() == reflect.Pointer && reflected.IsNil() && !hasPointerValuer(reflected.Type()) {
		return nil, nil
	}
	if valuer, ok := value.(driver.Valuer); ok {
		given, err := valuer.Value()
		if err != nil {
			return nil, err
		}
		if _, again := given.(driver.Valuer); again {
			return nil, newError(CodeMisuse, "the Value of a %T is another Valuer", value)
		}
		return normalize(given)
	}
	switch reflected.Kind() {
	case reflect.Pointer:
		return normalize(reflected.Elem().Interface())
	case reflect.Uint, reflect.Uint64:
		return reflected.Uint(), nil
	}
	converted, err := driver.DefaultParameterConverter.ConvertValue(value)
	if err != nil {
		return nil, newError(CodeUnsupported, "%v", err)
	}
	return converted, nil
}

// hasPointerValuer reports whether a pointer type has a Value method of its own. As in database/sql, that
// says what nil stands for.
func hasPointerValuer(pointer reflect.Type) bool {
	valuer := reflect.TypeFor[driver.Valuer]()
	return pointer.Implements(valuer) && !pointer.Elem().Implements(valuer)
}

var earliestNanos, latestNanos = time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)

// fitsMicros reports whether a time lies in the years 1 to 9999, as a TIMESTAMP does.
func fitsMicros(t time.Time) bool {
	const firstSecond, lastSecond = -62_135_596_800, 253_402_300_799
	return t.Unix() >= firstSecond && t.Unix() <= lastSecond
}

func fitsNanos(t time.Time) bool { return !t.Before(earliestNanos) && !t.After(latestNanos) }

func needsNanos(t time.Time) bool { return t.Nanosecond()%1000 != 0 }

func timeOutOfRange(t time.Time) error {
	return newError(CodeData, "%v is out of range: times lie in the years 1 to 9999, "+
		"or 1678 to 2261 to keep nanoseconds", t)
}
