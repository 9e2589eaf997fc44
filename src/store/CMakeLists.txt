tare_module(store tare_base PkgConfig::SQLITE)
