package config

import (
	"fmt"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
)

func silencesInto(target *[]check.Silence) reader {
	return func(list node) error {
		if list.empty() {
			return nil
		}
		for _, item := range list.items() {
			silence, err := readSilence(item)
			if err != nil {
				return err
			}
			*target = append(*target, silence)
		}
		return nil
	}
}

func readSilence(item node) (silence check.Silence, err error) {
	var code, object, reason, until value
	var hasObject bool
	readObject := func(n node) error {
		hasObject = true
		return into(&object)(n)
	}
	err = readKeys(item, readers{"code": into(&code), "object": readObject, "reason": into(&reason), "until": into(&until)})
	if err != nil {
		return silence, err
	}
	if !code.set() || !reason.set() {
		return silence, fmt.Errorf("%s: a silence needs a code and a reason", item.place())
	}
	silence = check.Silence{Object: object.text, Reason: text.Name(reason.text), By: text.Name(code.from), Configured: true, Blank: hasObject && !object.set()}
	silence.Code, err = check.ParseCode(code.text)
	if err != nil {
		return silence, fmt.Errorf("%s: %w", code.from, err)
	}
	if until.set() {
		// A time without a date would come round again every day.
		end, err := timeline.ParseWhen(until.text, time.Now())
		if err != nil || !end.Dated {
			return silence, fmt.Errorf("%s: %q is not a date; write 2026-12-31, or 2026-12-31 18:00", until.from, until.text)
		}
		silence.Until = end.Time
	}
	return silence, nil
}
