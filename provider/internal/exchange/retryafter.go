package exchange

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// longestWait keeps an absurd number from overflowing into no wait at all.
const longestWait = 365 * 24 * time.Hour

// retryAfter returns how long the server asked us to wait, or 0.
func retryAfter(header http.Header, status int, text string) time.Duration {
	return cmp.Or(
		count(header.Get("Retry-After-Ms"), time.Millisecond),
		count(header.Get("X-Ms-Retry-After-Ms"), time.Millisecond),
		span(header.Get("Retry-After")),
		untilDate(header),
		waitIn(text),
		untilReset(header, status),
	)
}

func count(number string, unit time.Duration) time.Duration {
	if n, _ := strconv.ParseFloat(number, 64); n > 0 {
		return time.Duration(min(n*float64(unit), float64(longestWait)))
	}
	return 0
}

// span reads seconds, or a duration such as 1m30s.
func span(value string) time.Duration {
	if wait, err := time.ParseDuration(value); err == nil {
		return max(min(wait, longestWait), 0)
	}
	return count(value, time.Second)
}

// untilDate measures by the server's clock, which may not agree with ours.
func untilDate(header http.Header) time.Duration {
	then, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(min(then.Sub(now), longestWait), 0)
}

// untilReset reads when the allowances that are used up will be whole again.
func untilReset(header http.Header, status int) (wait time.Duration) {
	for _, allowance := range []string{"Requests", "Tokens"} {
		if status == http.StatusTooManyRequests && header.Get("X-Ratelimit-Remaining-"+allowance) == "0" {
			wait = max(wait, span(header.Get("X-Ratelimit-Reset-"+allowance)))
		}
	}
	return wait
}

var waitWording = lazyregexp.New(`(?:(?:try again|retry) (?:in|after) |retrydelay:)(?:((?:[\d.]+(?:ms|h|m|s))+)\b|([\d.]+) (second|minute|hour|day))`)

func waitIn(text string) time.Duration {
	match := waitWording().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	units := map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
	return cmp.Or(span(match[1]), count(match[2], units[match[3]]))
}
