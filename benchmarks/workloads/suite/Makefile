CXXFLAGS ?= -O2

bench: bench.o lib.o
	$(CXX) $(LDFLAGS) -o $@ $^ -lbenchmark -lpthread
