package cloud

import "errors"

// IsMissing reports whether an error says that a word names nothing.
func IsMissing(err error) bool {
	var missing *NotFoundError
	return errors.As(err, &missing)
}
