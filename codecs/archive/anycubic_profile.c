/* Firmware is reported to reject a profile that lacks keys. So these have the keys that other tools
 * write for the M7 family, with the constants by which the firmware estimates the print time. The
 * exposure constants are unused while `intelli_mode` is 0. */
#include "codecs/archive/anycubic_profile.h"

#define BLANK_STAGE "{'height': 0.0, 'up_speed': 0.0, 'down_speed': 0.0}"

#define MACHINE_TYPE                                                                               \
    "{'version': '3', 'name': '', 'key_suffix': '', 'key_image_format': 'pwszImg', 'res_x': 0,"    \
    "'res_y': 0, 'xy_pixel': 0.0, 'xy_pixel_y': 0.0, 'rotate_z': 0.0, 'max_samples': 16,"          \
    "'property': 119, 'print_xsize': 0.0, 'print_ysize': 0.0, 'print_zsize': 0.0,"                 \
    "'max_file_version': 518, 'prev_back_color': [0.0, 0.28, 0.39],"                               \
    "'prev_model_color': [0.8, 0.8, 0.8], 'prev_supports_color': [0.07, 0.93, 0.93],"              \
    "'prev_image_size': [224, 168], 'prev2_back_color': [0.08, 0.11, 0.16],"                       \
    "'prev2_image_size': [336, 252], 'cloudprev_back_color': [0.0, 0.28, 0.39],"                   \
    "'cloudprev_imag_size': [800, 600], 'raster_antialiasing': 8,"                                 \
    "'child_screen': [{'x': 0, 'y': 0, 'width': 0, 'height': 0}], 'raster_segments_capacity': 0}"

#define RESIN                                                                                      \
    "{'version': '2', 'property': {'version': '3', 'name': 'default_resin', 'code': '10',"         \
    "'currency': '$', 'price': 0.0, 'type': 'Standard resin', 'volume': 1000.0,"                   \
    "'subfunc_code': 0, 'density': 1.2, 'target_temperature': 25.0},"                              \
    "'slicepara': {'anti_count': 16, 'blur_level': 0, 'gray_level': 0, 'bott_layers': 0,"          \
    "'bott_time': 0.0, 'bott_time_dual': 0.0, 'exposure_time': 0.0, 'off_time': 0.0,"              \
    "'bott_off_time': 0.0, 'wait_before_lift': 0.0, 'bott_wait_before_lift': 0.0,"                 \
    "'wait_after_lift': 0.0, 'bott_wait_after_lift': 0.0, 'use_indivi_layerpara': 0,"              \
    "'use_random_erode': 0, 'zthick': 0.0, 'zup_height': 0.0, 'zup_speed': 0.0,"                   \
    "'zdown_speed': 0.0}, 'slice_extpara': {'version': '3', 'multi_state_used': 0,"                \
    "'transition_layercount': 0, 'transition_type': 0, 'intelli_mode': 0,"                         \
    "'exposure_compensate': 0.0, 'max_acceleration': 2.0, 'multi_state_paras': {"                  \
    "'bott_0': " BLANK_STAGE ", 'bott_1': " BLANK_STAGE ", 'normal_0': " BLANK_STAGE               \
    ", 'normal_1': " BLANK_STAGE "}}}"

#define PRINT_TIME_CONSTANTS                                                                       \
    "{'version': '2', 'MACHINE_AXIS_STEPS_PER_UNIT': [100.0, 100.0, 3200.0, 94.0],"                \
    "'MACHINE_BLOCK_BUFFER_SIZE': 32, 'MACHINE_DEFAULT_ACCELERATION': 1000.0,"                     \
    "'MACHINE_DEFAULT_MINSEGMENTTIME': 20000, 'MACHINE_DEFAULT_XYJERK': 20.0,"                     \
    "'MACHINE_DEFAULT_ZJERK': 0.2, 'MACHINE_GENERATE_FRAME_TIME': 450.0,"                          \
    "'MACHINE_MAX_ACCELERATION': [1000, 1000, 160, 1000],"                                         \
    "'MACHINE_MAX_FEEDRATE': [200.0, 200.0, 20.0, 45.0], 'MACHINE_MAX_STEP_FREQUENCY': 256000,"    \
    "'MACHINE_MINIMUM_PLANNER_SPEED': 0.5, 'MACHINE_NOR_LAYER_DOWN_HEIGHT_DIV': 0.25,"             \
    "'MACHINE_NOR_LAYER_DOWN_SPEED_DIV': 0.5, 'MACHINE_NOR_LAYER_UP_HEIGHT_DIV': 0.25,"            \
    "'MACHINE_NOR_LAYER_UP_SPEED_DIV': 0.5, 'MACHINE_STEP_MUL': 1,"                                \
    "'MACHINE_TIME_COMPENSATE': 0.0, 'MACHINE_TIM_PRES': 30, 'MACHINE_TIM_RCC_CLK': 60,"           \
    "'FUNCTION': 1, 'MACHINE_MODE_ACCELERATION': [0, 0, 0, 0], 'LAYER_COMPENSATE': [0, 0, 0, 0],"  \
    "'HEIGHT_COMPENSATE': [0, 0, 0, 0], 'TIMES_COMPENSATE': [0, 0, 0, 0]}"

#define EXPOSURE_CONSTANTS                                                                         \
    "{'precision_range_branch': [0.0, 5.0, 25.0], 'precision_per_volume': 5.0,"                    \
    "'precision_coeff_value': [0.024, 0.01, -0.2], 'energy_coeff': 0.0,"                           \
    "'machine_exposure_ton': 0.4}"

const char lp_anycubic_blank_machine[] =
    "{'version': '3', 'machine_type': " MACHINE_TYPE ", 'machine_extern': {'version': '3',"
    "'alias': '', 'picture': '', 'cloud_property': 0, 'device_cn_code': '', 'factory_resins': [],"
    "'user_resins': [" RESIN "], 'active_resins': ['default_resin'], 'firmware_calc_print_time': 1,"
    "'firmware_calc_print_time_paras': " PRINT_TIME_CONSTANTS ","
    "'firmware_calc_exp_time_paras': " EXPOSURE_CONSTANTS "}}";

const char lp_anycubic_lcd_function[] =
    "{'models_processed_info': {'models': [{'auto_support': 0, 'hollow': 0,"
    "'makeronline_sourceid': -1, 'manual_support': 0, 'name': '', 'punch': 0, 'source_from': 0}],"
    "'scene_models_from': 0, 'slice_paras_process': 0, 'software_version': 'layerpipe'},"
    "'rerf_function': {'enable': false, 'model_name': '', 'model_type': 1,"
    "'partition_exposure_array': [], 'partition_num': 0}}";
