package check

import "time"

func (c *Checker) SetLimits(patterns int, d time.Duration) *Checker {
	c.limits = limits{patterns, d}
	return c
}

func (c *Checker) FillCache() *Checker {
	c.room.Store(0)
	return c
}
