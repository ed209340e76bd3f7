/* Linked with all of the runtime, for stack_bound.py. */
int main(void) { return 0; }
