# An example written for rocwidgets, from the description of the test in ROCm/MIOpen issue 990.
# It is not upstream's file, and its shapes are made up.
set(ONLY_WRW_SOLVER MIOPEN_DEBUG_FIND_ONLY_SOLVER=ConvAsmImplicitGemmGTCDynamicWrwXdlops)
set(WRW_ENV MIOPEN_FIND_MODE=normal ${ONLY_WRW_SOLVER})
set(ONLY_WRW --disable-forward --disable-backward-data)

add_custom_test(test_dynamic_xdlops_wrw GFX908_ENABLED HALF_ENABLED
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 64 64 28 28 --weights 32 64 1 1 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 16 128 36 36 --weights 32 128 1 1 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 64 64 56 56 --weights 256 64 1 1 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 64 224 17 17 --weights 224 224 3 3 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 2 256 14 14 --weights 64 256 3 3 --pads_strides_dilations 0 0 2 2 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 128 3 32 32 --weights 32 3 3 3 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 400 256 7 7 --weights 1024 256 1 1 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 8 512 7 7 --weights 512 512 3 3 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 32 96 35 35 --weights 96 96 3 3 --pads_strides_dilations 0 0 2 2 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 4 1024 14 14 --weights 512 1024 1 1 --pads_strides_dilations 0 0 2 2 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 1 3 32 32 --weights 1 3 11 11 --pads_strides_dilations 0 0 2 2 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --input 1 3 224 224 --weights 1 3 3 3 --pads_strides_dilations 0 0 2 2 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --half --input 1 256 12 12 --weights 1 256 3 3 --pads_strides_dilations 0 0 2 2 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --half --input 2 64 19 19 --weights 510 64 3 3 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --half --input 16 32 28 28 --weights 32 32 3 3 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
  COMMAND ${WRW_ENV} $<TARGET_FILE:test_conv2d> --verbose --half --input 64 128 8 8 --weights 128 128 1 1 --pads_strides_dilations 0 0 1 1 1 1 ${ONLY_WRW}
)
