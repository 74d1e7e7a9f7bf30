# shaderd-opt uses the compiler only through its public library.
all: $(BUILD)/shaderd-opt
$(BUILD)/shaderd-opt: $(filter-out %/portable_output.o,$(call objects,client/opt)) \
		$(addprefix $(BUILD)/obj/,client/lib/output_file.o base/message.o) \
		$(BUILD)/libshaderd-compiler.a
	$(LINK) $(STATIC) -o $@ $^ -lm
