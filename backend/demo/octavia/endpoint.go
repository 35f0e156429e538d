package octavia

import (
	"errors"
	"net/http"

	"ovnsight/backend/demo/rest"
)

type viewable[T any] interface {
	*T
	view() rest.Object
	common() *object
}

// kind builds the endpoints of one kind of object.
type kind[T any, P viewable[T]] struct {
	service *Service
	title   string // in messages
	name    string // in JSON, and of the path's variable
	table   *rest.Table[T]
}

func (k kind[T, P]) list(filters rest.Filters) handler {
	return func(c *rest.Call) (rest.Object, error) {
		visible := k.table.Where(func(o *T) bool { return c.Who.Sees(P(o).common().projectID) })
		return c.List(k.name+"s", rest.Map(visible, func(o *T) rest.Object { return P(o).view() }), filters)
	}
}

// with hands on the object that the path names.
func (k kind[T, P]) with(handle func(*rest.Call, P) (rest.Object, error)) handler {
	return func(c *rest.Call) (rest.Object, error) {
		o := k.table.Get(c.PathValue(k.name))
		if o == nil {
			return nil, notFound(k.title, c.PathValue(k.name))
		}
		if !c.Who.Sees(P(o).common().projectID) {
			return nil, errForbidden
		}
		return handle(c, o)
	}
}

func (k kind[T, P]) show(c *rest.Call) (rest.Object, error) {
	return k.with(func(_ *rest.Call, o P) (rest.Object, error) { return rest.Object{k.name: o.view()}, nil })(c)
}

func (k kind[T, P]) remove(accept func(P) (change, error)) handler {
	return k.with(func(c *rest.Call, o P) (rest.Object, error) {
		accepted, err := accept(o)
		if err == nil {
			k.service.dispatch(accepted, c.Fault)
		}
		return nil, err
	})
}

func create[Body any](s *Service, name string, accept func(Body) (change, error)) handler {
	return func(c *rest.Call) (rest.Object, error) { return write(s, c, name, accept) }
}

func writeTo[T any, P viewable[T], Body any](k kind[T, P], name string, accept func(P, Body) (change, error)) handler {
	return k.with(func(c *rest.Call, o P) (rest.Object, error) {
		return write(k.service, c, name, func(body Body) (change, error) { return accept(o, body) })
	})
}

// write handles a request whose body and reply are both wrapped in name.
func write[Body any](s *Service, c *rest.Call, name string, accept func(Body) (change, error)) (rest.Object, error) {
	body, err := rest.Decode[Body](c, name)
	if unknown, ok := errors.AsType[rest.UnknownAttributeError](err); ok {
		return nil, rest.Errorf(http.StatusBadRequest, "", "Unknown attribute for argument %s_.%s: %s", name, name, string(unknown))
	} else if err != nil {
		return nil, err
	}
	accepted, err := accept(body)
	if err != nil {
		return nil, err
	}
	s.dispatch(accepted, c.Fault)
	return rest.Object{name: accepted.reply}, nil
}
