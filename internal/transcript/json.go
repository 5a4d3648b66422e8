package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// decode words a type error for someone who does not know our types.
func decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("unexpected %s in %s", mistyped.Value, cmp.Or(strings.ToLower(mistyped.Field), "place of an object"))
	}
	return err
}

// text is a string, or the text of the first of a list of blocks, as a tool's
// result may be. Any other value is empty.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	var blocks [1]struct{ Text string }
	_ = json.Unmarshal(data, &blocks)
	*t = text(blocks[0].Text)
	return nil
}

// list is a slice of at most maxList members. Two bytes of JSON can make a large one.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		if len(*l) == maxList {
			return fmt.Errorf("a list has more than %d members", maxList)
		}
		var member T
		err = decoder.Decode(&member)
		*l = append(*l, member)
	}
	return err
}
