sixhop_library(sixhop_simd LINK PkgConfig::hwy)
# AVX-512 with VNNI, AVX2, NEON and portable code. The other targets would only cost build time.
target_compile_definitions(
  sixhop_simd
  PRIVATE HWY_WANT_AVX3_DL
          HWY_COMPILE_ALL_ATTAINABLE
          HWY_BROKEN_EMU128=0 # Or the portable target has no byte shuffles. The tests cover it.
          "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
target_compile_options(sixhop_simd PRIVATE -O3)
# Highway includes a file again for each target.
set_target_properties(sixhop_simd PROPERTIES UNITY_BUILD OFF)
if(SIXHOP_SANITIZE MATCHES "address")
  # ASan still checks every load and store. These checks would keep the sums out of registers.
  target_compile_options(sixhop_simd PRIVATE -fno-sanitize-address-use-after-scope
                                             -fno-sanitize=pointer-overflow,null,object-size,bounds)
endif()
