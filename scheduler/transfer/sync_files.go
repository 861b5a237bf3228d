package transfer

import (
	"fmt"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
)

// fileNameLimit bounds a file's name, in characters.
const fileNameLimit = 255

// folder is what several files hold between them.
type folder struct {
	entries   []*filedEntry
	calendars map[string]filed[calendar.Definition]      // By nameKey.
	pools     map[string]filed[scheduler.PoolDefinition] // By nameKey.
}

type filedEntry struct {
	entry
	file     string
	isFaulty bool // The files alone show that it is blocked, so the scheduler has not planned it.
}

// filed is a calendar or a pool, with the first file that has it.
type filed[T any] struct {
	definition T
	file       string
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func readFolder(files []File) (folder, error) {
	all := folder{calendars: map[string]filed[calendar.Definition]{}, pools: map[string]filed[scheduler.PoolDefinition]{}}
	if err := checkFiles(files); err != nil {
		return all, err
	}
	for _, file := range files {
		if err := all.add(file); err != nil {
			return all, inFile(file.Name, err)
		}
	}
	return all, nil
}

func checkFiles(files []File) error {
	var wrong problem.Fields
	if len(files) == 0 {
		wrong.Add("files", "is required")
	}
	size := 0
	for i, file := range files {
		field := fmt.Sprintf("files[%d].name", i)
		typed.Line(&wrong, field, file.Name, fileNameLimit)
		if file.Name == "" {
			wrong.Add(field, "is required")
		}
		size += len(file.Content)
	}
	if size > MaxBytes {
		return FilesTooLarge()
	}
	return wrong.Err()
}

// FilesTooLarge refuses files of more than MaxBytes in all.
func FilesTooLarge() error {
	return problem.New(problem.TooLarge, "the files are larger than the limit of %d MiB in all", MaxBytes>>20)
}

// add lets files repeat a calendar or a pool, as the exports of different jobs do, if they agree on it.
func (f *folder) add(file File) error {
	text, err := decode([]byte(file.Content), "UTF-8")
	if err != nil {
		return err
	}
	held, err := readYAMLWithOneOf(lineEnds.Replace(text), "jobs", "calendars", "pools")
	if err != nil {
		return err
	}
	if len(f.entries)+len(held.entries) > MaxJobs {
		return tooManyJobs()
	}
	for _, e := range held.entries {
		f.entries = append(f.entries, &filedEntry{entry: e, file: file.Name})
	}
	for key, d := range held.calendars {
		first, repeated := f.calendars[key]
		if !repeated {
			f.calendars[key] = filed[calendar.Definition]{*d, file.Name}
			continue
		}
		d.Name = first.definition.Name // Two files may differ in its letter case.
		if len(calendar.Changes(first.definition, *d)) > 0 {
			return problem.New(problem.Invalid, "the calendar “%s” differs from that in %s", d.Name, first.file)
		}
	}
	for key, d := range held.pools {
		first, repeated := f.pools[key]
		if !repeated {
			f.pools[key] = filed[scheduler.PoolDefinition]{*d, file.Name}
		} else if d.Limit != first.definition.Limit {
			return problem.New(problem.Invalid, "the pool “%s” differs from that in %s", d.Name, first.file)
		}
	}
	return nil
}
