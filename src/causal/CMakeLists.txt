tare_module(causal tare_record tare_derive tare_symbols m)
