// Another runtime, which knows DLPack only through dlpack.h.
#include <dlpack/dlpack.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
	const char *name;
	int code, bits;
} types[] = {
	{"i8", kDLInt, 8}, {"i16", kDLInt, 16}, {"i32", kDLInt, 32}, {"i64", kDLInt, 64},
	{"u8", kDLUInt, 8}, {"u16", kDLUInt, 16}, {"u32", kDLUInt, 32}, {"u64", kDLUInt, 64},
	{"f16", kDLFloat, 16}, {"f32", kDLFloat, 32}, {"f64", kDLFloat, 64}, {"bf16", kDLBfloat, 16},
	{"c64", kDLComplex, 64}, {"c128", kDLComplex, 128}, {"bool", kDLBool, 8},
	{"f8_e4m3", kDLFloat8_e4m3fn, 8}, {"f8_e4m3fnuz", kDLFloat8_e4m3fnuz, 8},
	{"f8_e5m2", kDLFloat8_e5m2, 8}, {"f8_e5m2fnuz", kDLFloat8_e5m2fnuz, 8},
	{"f8_e8m0", kDLFloat8_e8m0fnu, 8}, {"f6_e2m3", kDLFloat6_e2m3fn, 6},
	{"f6_e3m2", kDLFloat6_e3m2fn, 6}, {"f4", kDLFloat4_e2m1fn, 4},
};

static const char *devices[] = {
	[kDLCPU] = "cpu", [kDLCUDA] = "cuda", [kDLCUDAHost] = "cudahost", [kDLCUDAManaged] = "cudamanaged",
};

static const char *describeMatrix(const DLTensor *t) {
	static char text[200];
	const char *name = "unknown";
	for (size_t i = 0; i < sizeof types / sizeof *types; i++)
		if (types[i].code == t->dtype.code && types[i].bits == t->dtype.bits && t->dtype.lanes == 1)
			name = types[i].name;
	if (t->ndim != 2)
		return "not a matrix";
	snprintf(text, sizeof text, "%s %ldx%ld strides %ld,%ld %s:%d at %p", name, (long)t->shape[0], (long)t->shape[1],
		(long)t->strides[0], (long)t->strides[1], devices[t->device.device_type], t->device.device_id,
		(void *)((char *)t->data + t->byte_offset));
	return text;
}

const char *describe(const DLManagedTensorVersioned *m) {
	if (m->version.major != DLPACK_MAJOR_VERSION || m->version.minor > DLPACK_MINOR_VERSION || m->flags != 0)
		return "bad version or flags";
	return describeMatrix(&m->dl_tensor);
}

const char *describeLegacy(const DLManagedTensor *m) { return describeMatrix(&m->dl_tensor); }

void finishLegacy(DLManagedTensor *m) { m->deleter(m); }

static void *finish(void *m) {
	((DLManagedTensorVersioned *)m)->deleter(m);
	return NULL;
}

void finishOnOwnThread(DLManagedTensorVersioned *m) {
	pthread_t thread;
	if (pthread_create(&thread, NULL, finish, m) == 0)
		pthread_join(thread, NULL);
}

size_t sizeOf(int legacy) { return legacy ? sizeof(DLManagedTensor) : sizeof(DLManagedTensorVersioned); }

static int live;
int liveCount(void) { return live; }

static void destroy(DLManagedTensorVersioned *m) {
	free(m);
	live--;
}

// produce returns the i16 vector 20, 30, or with padded a vector of f4.
DLManagedTensorVersioned *produce(int readOnly, int padded) {
	static int16_t data[] = {10, 20, 30};
	static int64_t shape[] = {2}, strides[] = {1};
	DLManagedTensorVersioned *m = malloc(sizeof *m);
	*m = (DLManagedTensorVersioned){
		.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
		.deleter = destroy,
		.flags = DLPACK_FLAG_BITMASK_IS_COPIED | (readOnly ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
			(padded ? DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED : 0),
		.dl_tensor = {
			.data = data, .device = {kDLCPU, 0}, .ndim = 1, .shape = shape, .strides = strides, .byte_offset = 2,
			.dtype = padded ? (DLDataType){kDLFloat4_e2m1fn, 4, 1} : (DLDataType){kDLInt, 16, 1},
		},
	};
	live++;
	return m;
}
