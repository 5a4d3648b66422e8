package check

import "time"

func (c *Checker) SetLimits(patterns int, d time.Duration) *Checker {
	c.limits = limits{patterns, d}
	return c
}

func (c *Checker) FillCache() *Checker {
	c.used.Store(cacheSize + 1)
	return c
}
