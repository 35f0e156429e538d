package reach

import (
	"strings"
	"sync"
)

const (
	// mostCached and longestCached bound the cache to a few megabytes. Neutron's matches are far shorter.
	mostCached    = 4096
	longestCached = 256
)

// termCache shares parsed matches by their text. Most rules of different groups differ only in the group's name.
// It keeps two generations, so that texts in use stay when the older one is dropped. Several goroutines may use it.
type termCache struct {
	lock         sync.Mutex
	newer, older map[string]term
}

var conditions termCache

// parse returns what follows "PORT == @GROUP && " in a match, as an allOf whose first term stands for that beginning.
func (c *termCache) parse(text string) term {
	if t := c.get(text); t != nil {
		return t
	}
	// With a term in front, "a || b" is refused, as it is in the whole match. The copy also lets the ACL's text be freed.
	whole := "1 && " + text
	t := parseOrUnreadable(whole)
	if len(text) <= longestCached {
		c.lock.Lock()
		defer c.lock.Unlock()
		c.put(whole[len(whole)-len(text):], t)
	}
	return t
}

func (c *termCache) get(text string) term {
	c.lock.Lock()
	defer c.lock.Unlock()
	if t := c.newer[text]; t != nil {
		return t
	}
	t := c.older[text]
	if t != nil {
		c.put(strings.Clone(text), t)
	}
	return t
}

func (c *termCache) put(text string, t term) {
	if c.newer == nil || len(c.newer) >= mostCached {
		c.newer, c.older = map[string]term{}, c.newer
	}
	c.newer[text] = t
}
