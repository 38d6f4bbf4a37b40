package humantext

import (
	"fmt"
	"math"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count returns a number with its noun, such as "1 event" or "2 events".
func Count[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Decimal writes a number with commas between its thousands. One that rounds to zero has no minus sign.
func Decimal(value float64, decimals int) string {
	if math.Abs(value) < math.Pow10(-decimals)/2 {
		value = 0
	}
	return message.NewPrinter(language.English).Sprintf("%.*f", decimals, value)
}
