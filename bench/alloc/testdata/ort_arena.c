// Replays allocation traces on ONNX Runtime's CPU arena, one thread for each.
//
//   ort_arena MODEL LIVE WARMUP TRACE...
//
// A trace is pairs of uint32: a slot and a size in bytes. The first LIVE steps
// fill the slots, and each later one frees its slot's block and allocates
// another. The steps after the first WARMUP are timed. The output is the
// nanoseconds that they took, and the bytes that the arena then holds.
#include <onnxruntime_c_api.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
	uint32_t slot, bytes;
} step;

typedef struct {
	pthread_t thread;
	step *steps;
	size_t count;
	void **blocks;
	struct timespec start, end;
} worker;

static const OrtApi *ort;
static OrtAllocator *arena;
static size_t live, warmup;
static pthread_barrier_t warm;

static void fail(const char *message) {
	fprintf(stderr, "ort_arena: %s\n", message);
	exit(1);
}

static void check(OrtStatus *status) {
	if (status) fail(ort->GetErrorMessage(status));
}

static void replace(worker *w, size_t from, size_t to) {
	for (const step *s = w->steps + from; s < w->steps + to; s++) {
		arena->Free(arena, w->blocks[s->slot]);
		if (!(w->blocks[s->slot] = arena->Alloc(arena, s->bytes))) fail("out of memory");
	}
}

static void *replay(void *argument) {
	worker *w = argument;
	for (size_t i = 0; i < live; i++) w->blocks[w->steps[i].slot] = arena->Alloc(arena, w->steps[i].bytes);
	replace(w, live, warmup);
	pthread_barrier_wait(&warm);
	clock_gettime(CLOCK_MONOTONIC, &w->start);
	replace(w, warmup, w->count);
	clock_gettime(CLOCK_MONOTONIC, &w->end);
	return NULL;
}

static void load(worker *w, const char *path) {
	FILE *file = fopen(path, "rb");
	if (!file || fseek(file, 0, SEEK_END)) fail("cannot read a trace");
	w->count = (size_t)ftell(file) / sizeof(step);
	w->steps = calloc(w->count, sizeof(step));
	w->blocks = calloc(live, sizeof(void *));
	rewind(file);
	if (!w->steps || !w->blocks || fread(w->steps, sizeof(step), w->count, file) != w->count) fail("cannot read a trace");
	fclose(file);
}

// The arena is reachable only through a session; the default allocator is malloc.
static void open_arena(const char *model) {
	OrtEnv *env;
	OrtSessionOptions *options;
	OrtSession *session;
	OrtMemoryInfo *info;
	ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
	check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &env));
	check(ort->DisableTelemetryEvents(env));
	check(ort->CreateSessionOptions(&options));
	check(ort->SetIntraOpNumThreads(options, 1)); // no idle threads spin beside ours
	check(ort->CreateSession(env, model, options, &session));
	check(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &info));
	check(ort->CreateAllocator(session, info, &arena));
}

static long long nanoseconds(struct timespec t) { return t.tv_sec * 1000000000LL + t.tv_nsec; }

int main(int argc, char **argv) {
	if (argc < 5) fail("usage: ort_arena MODEL LIVE WARMUP TRACE...");
	open_arena(argv[1]);
	live = strtoull(argv[2], NULL, 10);
	warmup = strtoull(argv[3], NULL, 10);

	int threads = argc - 4;
	worker *workers = calloc(threads, sizeof(worker));
	pthread_barrier_init(&warm, NULL, threads);
	for (int i = 0; i < threads; i++) {
		load(&workers[i], argv[4 + i]);
		if (pthread_create(&workers[i].thread, NULL, replay, &workers[i])) fail("cannot start a thread");
	}
	long long start = INT64_MAX, end = 0;
	for (int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		if (nanoseconds(workers[i].start) < start) start = nanoseconds(workers[i].start);
		if (nanoseconds(workers[i].end) > end) end = nanoseconds(workers[i].end);
	}

	OrtKeyValuePairs *stats;
	check(ort->AllocatorGetStats(arena, &stats));
	const char *held = ort->GetKeyValue(stats, "TotalAllocated");
	if (!held) fail("the allocator has no statistics, so it is not the arena");
	printf("%lld %s\n", end - start, held);
	return 0;
}
