package source

import (
	"slices"
	"time"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan/balancer"
)

// The pace at which the console reads the API. OVN pushes its changes, so none of these delays them.
const (
	followTick  = time.Second
	retryPause  = 3 * time.Second
	focusPeriod = 10 * time.Second
	detailPause = 3 * time.Second
	listPeriod  = time.Minute
	// listShare keeps the bulk reads of a big cloud to a tenth of the time.
	listShare  = 10
	readsATick = 2 * parallelReads
)

// Focus names the load balancer or router on screen, which is read in detail and kept fresh, or the network
// whose ports are, or the chassis whose host is. The zero Ref means none.
func (c *Cloud) Focus(object cloud.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if object.ID != c.focus.ID {
		c.focus = object
		for _, changed := range []chan struct{}{c.focusChanged, c.hostFocusChanged} {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}
}

// refresher keeps the API's records fresh: the object on screen, objects whose rows changed, and slowly the rest.
type refresher struct {
	*Cloud
	client                          *openstack.Client
	nextList, nextFocus, nextDetail time.Time
	// readFailed is whether a read has failed since the last list.
	readFailed bool
	// noListBefore is set once a list has shown that the API is up, and that only one object cannot be read.
	noListBefore time.Time
	// The offsets rotate through the objects that are due or unread, so that a few stuck ones cannot starve the others.
	dueOffset, unreadOffset int
}

func (c *Cloud) follow(client *openstack.Client) {
	f := refresher{Cloud: c, client: client, nextList: time.Now().Add(listPeriod), nextDetail: time.Now().Add(detailPause)}
	if c.Sources().API.Problem != "" {
		f.nextList = time.Now().Add(retryPause)
	}
	ticker := time.NewTicker(followTick)
	defer ticker.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.focusChanged:
			f.nextFocus = time.Time{}
		case <-ticker.C:
		}
		f.tick()
	}
}

func (f *refresher) tick() {
	now := time.Now()
	if now.After(f.nextList) {
		complete := f.list(f.client)
		f.listed(now, time.Now(), complete)
	}
	if err := f.readDue(now); err != nil {
		f.listSoon(time.Now())
	}
}

func (f *refresher) listed(began, ended time.Time, complete bool) {
	rest := max(retryPause, listShare*ended.Sub(began))
	f.nextList = ended.Add(rest)
	if f.readFailed {
		f.noListBefore, f.readFailed = f.nextList, false
	}
	if complete {
		f.nextList = ended.Add(max(rest, listPeriod))
	}
}

// listSoon follows a failed read. Whether the API is down, or only one object cannot be read, shows in a bulk read.
func (f *refresher) listSoon(now time.Time) {
	f.readFailed = true
	soon := now.Add(max(retryPause, f.noListBefore.Sub(now)))
	if soon.Before(f.nextList) {
		f.nextList = soon
	}
}

func (f *refresher) readDue(now time.Time) error {
	if now.After(f.nextFocus) {
		f.nextFocus = now.Add(focusPeriod)
		if err := f.readFocus(); err != nil {
			return err
		}
	}
	snapshot := f.Snapshot()
	due := objectsWhere(snapshot, func(s *cloud.Common) bool { return s.Doubtful() || (s.Edited && !s.Confirmed) || s.Pending })
	if len(due) > readsATick {
		f.dueOffset = (f.dueOffset + readsATick) % len(due)
		due = slices.Concat(due[f.dueOffset:], due[:f.dueOffset])[:readsATick]
	}
	if len(due) == 0 && now.After(f.nextDetail) {
		f.nextDetail = now.Add(detailPause)
		// Only a member's own record tells that it is disabled, and so whether it should be served.
		due = f.nextUnread(snapshot.Balancers)
	}
	return f.Read(f.ctx, due...)
}

// nextUnread returns one load balancer whose members are unread, or none.
func (f *refresher) nextUnread(balancers []*cloud.Balancer) []cloud.Ref {
	for range balancers {
		f.unreadOffset = (f.unreadOffset + 1) % len(balancers)
		if lb := balancers[f.unreadOffset]; membersUnread(lb) {
			return []cloud.Ref{lb.Ref()}
		}
	}
	return nil
}

func (f *refresher) readFocus() error {
	f.mu.Lock()
	focus := f.focus
	f.mu.Unlock()
	if focus.ID == "" || focus.Kind == cloud.KindChassis {
		return nil
	}
	if focus.Kind == cloud.KindNetwork {
		return f.ReadPorts(f.ctx, []api.ID{focus.ID})
	}
	if err := f.Read(f.ctx, focus); err != nil {
		return err
	}
	snapshot := f.Snapshot()
	if lb := snapshot.Balancer(focus.ID); lb != nil && lb.Asked != nil && lb.Origin == cloud.OVNProvider && !f.config.Settings.ReadOnly {
		return f.ReadPorts(f.ctx, balancer.MemberNetworks(snapshot.Directory, lb.Asked))
	}
	return nil
}
