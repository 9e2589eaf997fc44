tare_module(import tare_codec tare_derive tare_stacks)
