package display

import "testing"

func TestASmallCostDoesNotReadAsNone(t *testing.T) {
	for cost, want := range map[float64]string{12.5: "12.5000", 0.00006: "0.0001", 0.00004: "0.00004", 0.0000014: "0.000001"} {
		if got := Money(cost); got != want {
			t.Errorf("%v is shown as %s, want %s", cost, got, want)
		}
	}
}
