package liquid

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/troupe/troupe/internal/zone"
	"github.com/troupe/troupe/workspace/internal/liquid/dotnet"
)

// addFormatFilters adds the filters for dates and Fluid's for .NET's formats. Each passes on
// an input that is no date or number as it is.
func addFormatFilters(set filterSet) {
	hugeField, strftime := regexp.MustCompile(`%\D?\d{3}`), set["date"]
	set["date"] = onDate(func(r *rendering, t time.Time, args []any) (any, error) {
		if hugeField.MatchString(argument(args, 1)) {
			return nil, errors.New("a field is wider than 99 characters; narrow it")
		}
		return strftime(r, append([]any{t}, args[1:]...))
	})
	set["time_zone"] = onDate(func(_ *rendering, t time.Time, args []any) (any, error) {
		if argument(args, 1) == "" {
			return t, nil
		}
		location, err := zone.Load(argument(args, 1))
		if err != nil { // A user may have given the name, so it must not fail every turn.
			return fmt.Sprintf("(the time zone %.60q is unknown)", argument(args, 1)), nil //nolint:nilerr // the text says it
		}
		return t.In(location), nil
	})
	set["format_date"] = onDate(func(_ *rendering, t time.Time, args []any) (any, error) {
		return formatValue(t, argument(args, 1), argument(args, 2))
	})
	set["format_number"] = func(_ *rendering, args []any) (any, error) {
		if number, ok := decimal(args[0]); ok {
			return formatValue(number, argument(args, 1), argument(args, 2))
		}
		return args[0], nil
	}
	// The translator puts the named argument "culture" first.
	set["format_string"] = func(r *rendering, args []any) (any, error) {
		return dotnet.Composite(text(args[0]), len(args)-2, func(i int, format string) (string, error) {
			if err := r.charge(int64(size(args[i+2]))); err != nil {
				return "", err
			}
			return formatValue(args[i+2], format, argument(args, 1))
		})
	}
}

func argument(args []any, i int) string {
	if i < len(args) {
		return text(args[i])
	}
	return ""
}

func onDate(f func(r *rendering, t time.Time, args []any) (any, error)) filter {
	return func(r *rendering, args []any) (any, error) {
		// Only format_date has a second argument. Its culture may be the input's too.
		culture, err := dotnet.FindCulture(argument(args, 2))
		if t, ok := r.date(args[0], err != nil || culture.MonthFirst()); ok {
			return f(r, t, args)
		}
		return args[0], nil
	}
}

func decimal(value any) (dotnet.Decimal, bool) {
	if number, ok := value.(float64); ok { // 15 digits hide the error of binary fractions, as in 1.005 | times: 100
		return dotnet.ParseDecimal(strconv.FormatFloat(number, 'g', 15, 64))
	}
	return dotnet.ParseDecimal(text(value))
}

// formatValue ignores the format for text, as .NET does.
func formatValue(value any, format, cultureName string) (string, error) {
	culture, err := dotnet.FindCulture(cultureName)
	if err != nil {
		return "", err
	}
	switch value := value.(type) {
	case time.Time:
		return culture.Date(value, format)
	case dotnet.Decimal:
		return culture.Number(value, format)
	case int, int64, float64:
		if number, ok := decimal(value); ok {
			return culture.Number(number, format)
		}
	case bool:
		return map[bool]string{true: "True", false: "False"}[value], nil
	}
	return text(value), nil
}

// checkFormat finds the faults that a filter's written-out texts would cause. Its input and
// arguments are in literals, where each that is no such text is "".
func checkFormat(filter string, literals []string) (err error) {
	at := func(i int) string { return append(literals, "", "")[i] }
	switch {
	case len(literals) == 1 && (filter == "time_zone" || filter == "format_date" || filter == "format_number"):
		return fmt.Errorf("%s needs an argument; add a colon and the argument after its name", filter)
	case filter == "time_zone" && at(1) != "":
		_, err = zone.Load(at(1))
	case filter == "format_date":
		_, err = formatValue(time.Time{}, at(1), at(2))
	case filter == "format_number":
		_, err = formatValue(0, at(1), at(2))
	case filter == "format_string":
		if _, err = dotnet.FindCulture(at(1)); err != nil {
			return err
		}
		_, err = dotnet.Composite(at(0), len(literals)-2, func(_ int, format string) (string, error) {
			if _, err := formatValue(time.Time{}, format, ""); err == nil {
				return "", nil
			}
			return formatValue(0, format, "")
		})
	}
	return err
}
