# A parallel build of the folders in SOURCES. All that it makes goes to results/.
VPATH = $(wildcard $(SOURCES)/*)
objects = $(patsubst %.c,results/%.o,$(notdir $(wildcard $(SOURCES)/*/*.c)))

all: results/library.a results/library.so

results:
	mkdir $@

results/%.o: %.c | results
	gcc -O1 -pipe -fPIC -D_GNU_SOURCE -I$(SOURCES) -c $< -o $@

results/library.a: $(objects)
	ar rcD $@ $^

results/library.so: $(objects)
	gcc -shared $^ -o $@
