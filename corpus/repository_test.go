package corpus

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestRepositoryIsTheSameEachTime(t *testing.T) {
	key := repositoryKey{"main", true}
	repository(key.branch, key.diverged).Files[0].Content = "changed"
	if !slices.Equal(repository(key.branch, key.diverged).Files, key.build()) {
		t.Error("the repository differs from a new build of it")
	}
}

func TestBinaryContentSurvivesJSON(t *testing.T) {
	want := slices.Concat(repository("main", false).Files, []File{{Path: "a", Content: "\xff"}, {Path: "a", Content: "\xfe"}})
	data, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got []File
	if err := json.Unmarshal(data, &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("the files came back changed; error: %v", err)
	}
}
