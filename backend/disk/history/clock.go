package history

import "time"

const (
	// largestSlew is the furthest that the clock may be set back and still be caught up with, by running a tenth slower.
	largestSlew = time.Minute
	// largestLeap is the furthest that it may jump ahead. More may be time in which the machine stood still.
	largestLeap = 2 * time.Second
)

// clock dates a recording. It measures lengths by the monotonic clock, so that setting the time shortens no outage.
type clock struct {
	// wall returns the time of day in a reading of time.Now.
	wall func(time.Time) time.Time
	// read is the last reading, and now its date in the recording.
	read, now time.Time
}

func wallTime(reading time.Time) time.Time { return reading.Round(0) }

// advance goes on to a reading. If the clock has jumped, it returns how far, and goes on as if it had not.
func (c *clock) advance(reading time.Time) (jump time.Duration) {
	wall, elapsed := c.wall(reading), max(0, reading.Sub(c.read))
	if c.read.IsZero() { // now is the end of what an earlier process recorded, if any did
		c.read = reading
		if c.now.Sub(wall) > largestSlew || wall.After(c.now) {
			c.now = wall
		}
		return 0
	}
	c.read = reading
	expected := c.now.Add(elapsed)
	jump = wall.Sub(expected)
	if jump < -largestSlew || jump > largestLeap {
		c.now = expected
		return jump
	}
	c.now = later(wall, expected.Add(-elapsed/10))
	return 0
}

// date returns the date of a recent reading, to the millisecond as in the logs.
func (c *clock) date(reading time.Time) time.Time {
	if reading.IsZero() {
		return reading
	}
	return c.now.Add(reading.Sub(c.read)).Truncate(time.Millisecond)
}
