// A test double of NVML, with two cards. The first has the UUID in $DOUBLE_UUID.
#include <stdio.h>
#include <stdlib.h>

int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned room) { return snprintf(text, room, "525.00") < 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { return !(*count = 2); }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, char **card) { return !(*card = i ? "GPU-other" : getenv("DOUBLE_UUID")); }
int nvmlDeviceGetName(char *card, char *text, unsigned room) { return snprintf(text, room, "Stand-in") < 0; }
int nvmlDeviceGetUUID(char *card, char *text, unsigned room) { return snprintf(text, room, "%s", card) < 0; }

int nvmlDeviceGetMemoryInfo(char *card, unsigned long long *total_free_used) {
	total_free_used[0] = 16ull << 30, total_free_used[1] = 12ull << 30, total_free_used[2] = 4ull << 30;
	return 0;
}

int nvmlDeviceGetUtilizationRates(char *card, unsigned *gpu_memory) {
	gpu_memory[0] = 87, gpu_memory[1] = 40;
	return 0;
}
