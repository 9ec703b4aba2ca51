# `compare --quick` on 28 public tables. docs/public-tables.md says where they come from; put them in
# one folder, and name it with `--config data_dir=FOLDER`.
kind: suite
name: public_tables
quick: true
tables:
  - {name: exam, data: exam.csv.gz, kind: regression, metric: rmse, task: school, target: normexam}
  - {name: hsb82, data: hsb82.csv.gz, kind: regression, metric: rmse, task: school, target: mAch}
  - {name: star, data: star.csv.gz, kind: regression, metric: rmse, group: pupil, task: school,
     target: math}
  - {name: radon, data: radon.csv.gz, kind: regression, metric: rmse, task: county, target:
     log_radon}
  - {name: sleepstudy, data: sleepstudy.csv.gz, kind: regression, metric: rmse, task: Subject,
     target: Reaction}
  - {name: computer_survey, data: computer_survey.csv.gz, kind: regression, metric: rmse, task:
     person, target: rating}
  - {name: cheese, data: cheese.csv.gz, kind: regression, metric: rmse, task: retailer, target:
     log_volume}
  - {name: wine_quality, data: wine_quality.csv.gz, kind: regression, metric: rmse, task: colour,
     target: quality}
  - {name: contraception, data: contraception.csv.gz, kind: binary, metric: log_loss, task:
     district, target: use}
  - {name: guimmun, data: guimmun.csv.gz, kind: binary, metric: log_loss, group: mom, task: comm,
     target: immun}
  - {name: heart_hospitals, data: heart_hospitals.csv.gz, kind: binary, metric: log_loss, task:
     hospital, target: disease}
  - {name: cracker, data: cracker.csv.gz, kind: multiclass, metric: log_loss, task: household,
     target: choice}
  - {name: chile, data: chile.csv.gz, kind: multiclass, metric: log_loss, task: region, target:
     vote}
  - {name: atp1d, data: atp1d.csv.gz, kind: regression, metric: nrmse, targets:
     [LBL_ALLminpA_fut_001, LBL_ALLminp0_fut_001, LBL_aDLminpA_fut_001, LBL_aCOminpA_fut_001,
     LBL_aFLminpA_fut_001, LBL_aUAminpA_fut_001]}
  - {name: edm, data: edm.csv.gz, kind: regression, metric: nrmse, targets: [DFlow, DGap]}
  - {name: enb, data: enb.csv.gz, kind: regression, metric: nrmse, targets: [Y1, Y2]}
  - {name: oes10, data: oes10.csv.gz, kind: regression, metric: nrmse, targets:
     [513021_Butchers_and_Meat_Cutters, 292071_Medical_Records_and_Health_Information_Technicians,
     392021_Nonfarm_Animal_Caretakers, 151131_Computer_Programmers, 151141_Database_Administrators,
     291069_Physicians_and_Surgeons_All_Other,
     119032_Education_Administrators_Elementary_and_Secondary_School,
     432011_Switchboard_Operators_Including_Answering_Service, 419022_Real_Estate_Sales_Agents,
     292037_Radiologic_Technologists_and_Technicians,
     519061_Inspectors_Testers_Sorters_Samplers_and_Weighers, 291051_Pharmacists,
     172141_Mechanical_Engineers,
     431011_First_Line_Supervisors_of_Office_and_Administrative_Support_Workers,
     291127_Speech_Language_Pathologists, 412021_Counter_and_Rental_Clerks]}
  - {name: sf2, data: sf2.csv.gz, kind: regression, metric: nrmse, targets: [c_class, m_class,
     x_class]}
  - {name: slump, data: slump.csv.gz, kind: regression, metric: nrmse, targets: [SLUMP_cm, FLOW_cm,
     Compressive_Strength_Mpa]}
  - {name: wq, data: wq.csv.gz, kind: regression, metric: nrmse, targets: [taxon_25400, taxon_29600,
     taxon_30400, taxon_33400, taxon_17300, taxon_19400, taxon_34500, taxon_38100, taxon_49700,
     taxon_50390, taxon_55800, taxon_57500, taxon_59300, taxon_37880]}
  - {name: sarcos, data: sarcos.csv.gz, kind: regression, metric: nrmse, targets: [torque1, torque2,
     torque3, torque4, torque5, torque6, torque7]}
  - {name: yeast, data: yeast.csv.gz, kind: binary, metric: log_loss, targets: [Class1, Class2,
     Class3, Class4, Class5, Class6, Class7, Class8, Class9, Class10, Class11, Class12, Class13,
     Class14]}
  - {name: flags, data: flags.csv.gz, kind: binary, metric: log_loss, targets: [red, green, blue,
     yellow, white, black, orange]}
  - {name: cal500, data: cal500.csv.gz, kind: binary, metric: log_loss, targets: [Angry_Agressive,
     NOT_Emotion_Angry_Agressive, Emotion_Arousing_Awakening, NOT_Emotion_Arousing_Awakening,
     Emotion_Bizarre_Weird, NOT_Emotion_Bizarre_Weird, Emotion_Calming_Soothing,
     NOT_Emotion_Calming_Soothing, Emotion_Carefree_Lighthearted, NOT_Emotion_Carefree_Lighthearted,
     Emotion_Cheerful_Festive, NOT_Emotion_Cheerful_Festive, Emotion_Emotional_Passionate,
     NOT_Emotion_Emotional_Passionate, Emotion_Exciting_Thrilling, NOT_Emotion_Exciting_Thrilling,
     Emotion_Happy, NOT_Emotion_Happy, Emotion_Laid_back_Mellow, NOT_Emotion_Laid_back_Mellow,
     Emotion_Light_Playful, NOT_Emotion_Light_Playful, Emotion_Loving_Romantic,
     NOT_Emotion_Loving_Romantic, Emotion_Pleasant_Comfortable, NOT_Emotion_Pleasant_Comfortable,
     Emotion_Positive_Optimistic, NOT_Emotion_Positive_Optimistic, Emotion_Powerful_Strong,
     NOT_Emotion_Powerful_Strong, Emotion_Sad, NOT_Emotion_Sad, Emotion_Tender_Soft,
     NOT_Emotion_Tender_Soft, Emotion_Touching_Loving, NOT_Emotion_Touching_Loving,
     Genre_Alternative, Genre_Alternative_Folk, Genre_Bebop, Genre_Brit_Pop, Genre_Classic_Rock,
     Genre_Contemporary_Blues, Genre_Contemporary_RandB, Genre_Cool_Jazz, Genre_Country_Blues,
     Genre_Dance_Pop, Genre_Electric_Blues, Genre_Funk, Genre_Gospel, Genre_Metal_Hard_Rock,
     Genre_Punk, Genre_Roots_Rock, Genre_Singer_Songwriter, Genre_Soft_Rock, Genre_Soul,
     Genre_Swing, Genre_Bluegrass, Genre_Blues, Genre_Country, Genre_Electronica, Genre_Folk,
     Genre_Hip_Hop_Rap, Genre_Jazz, Genre_Pop, Genre_RandB, Genre_Rock, Genre_World,
     Instrument_Acoustic_Guitar, Instrument_Ambient_Sounds, Instrument_Backing_vocals,
     Instrument_Bass, Instrument_Drum_Machine, Instrument_Drum_Set,
     Instrument_Electric_Guitar_clean, Instrument_Electric_Guitar_distorted,
     Instrument_Female_Lead_Vocals, Instrument_Hand_Drums, Instrument_Harmonica,
     Instrument_Horn_Section, Instrument_Male_Lead_Vocals, Instrument_Organ, Instrument_Piano,
     Instrument_Samples, Instrument_Saxophone, Instrument_Sequencer, Instrument_String_Ensemble,
     Instrument_Synthesizer, Instrument_Tambourine, Instrument_Trombone, Instrument_Trumpet,
     Instrument_Violin_Fiddle, Song_Catchy_Memorable, NOT_Song_Catchy_Memorable,
     Song_Changing_Energy_Level, NOT_Song_Changing_Energy_Level, Song_Fast_Tempo,
     NOT_Song_Fast_Tempo, Song_Heavy_Beat, NOT_Song_Heavy_Beat, Song_High_Energy,
     NOT_Song_High_Energy, Song_Like, NOT_Song_Like, Song_Positive_Feelings,
     NOT_Song_Positive_Feelings, Song_Quality, NOT_Song_Quality, Song_Recommend, NOT_Song_Recommend,
     Song_Recorded, NOT_Song_Recorded, Song_Texture_Acoustic, Song_Texture_Electric,
     Song_Texture_Synthesized, Song_Tonality, NOT_Song_Tonality, Song_Very_Danceable,
     NOT_Song_Very_Danceable, Usage_At_a_party, Usage_At_work, Usage_Cleaning_the_house,
     Usage_Driving, Usage_Exercising, Usage_Getting_ready_to_go_out, Usage_Going_to_sleep,
     Usage_Hanging_with_friends, Usage_Intensely_Listening, Usage_Reading, Usage_Romancing,
     Usage_Sleeping, Usage_Studying, Usage_Waking_up, Usage_With_the_family, Vocals_Aggressive,
     Vocals_Altered_with_Effects, Vocals_Breathy, Vocals_Call_and_Response, Vocals_Duet,
     Vocals_Emotional, Vocals_Falsetto, Vocals_Gravelly, Vocals_High_pitched, Vocals_Low_pitched,
     Vocals_Monotone, Vocals_Rapping, Vocals_Screaming, Vocals_Spoken, Vocals_Strong,
     Vocals_Vocal_Harmonies, Genre_Best_Alternative, Genre_Best_Classic_Rock,
     Genre_Best_Metal_Hard_Rock, Genre_Best_Punk, Genre_Best_Soft_Rock, Genre_Best_Soul,
     Genre_Best_Blues, Genre_Best_Country, Genre_Best_Electronica, Genre_Best_Folk,
     Genre_Best_Hip_Hop_Rap, Genre_Best_Jazz, Genre_Best_Pop, Genre_Best_RandB, Genre_Best_Rock,
     Genre_Best_World, Instrument_Acoustic_Guitar_Solo, Instrument_Electric_Guitar_clean_Solo,
     Instrument_Electric_Guitar_distorted_Solo, Instrument_Female_Lead_Vocals_Solo,
     Instrument_Harmonica_Solo, Instrument_Male_Lead_Vocals_Solo, Instrument_Piano_Solo,
     Instrument_Saxophone_Solo, Instrument_Trumpet_Solo]}
  - {name: birds, data: birds.csv.gz, kind: binary, metric: log_loss, targets: [Brown_Creeper,
     Pacific_Wren, Pacific_slope_Flycatcher, Red_breasted_Nuthatch, Dark_eyed_Junco,
     Olive_sided_Flycatcher, Hermit_Thrush, Chestnut_backed_Chickadee, Varied_Thrush,
     Hermit_Warbler, Swainsons_Thrush, Hammonds_Flycatcher, Western_Tanager, Black_headed_Grosbeak,
     Golden_Crowned_Kinglet, Warbling_Vireo, MacGillivrays_Warbler, Stellars_Jay, Common_Nighthawk]}
  - {name: foodtruck, data: foodtruck.csv.gz, kind: binary, metric: log_loss, targets: [street_food,
     gourmet, italian_food, brazilian_food, mexican_food, chinese_food, japanese_food, arabic_food,
     snacks, healthy_food, fitness_food, sweets_desserts]}
  - {name: school, data: school.csv, kind: regression, metric: rmse, task: school, target: score}
  - {name: landmine, data: landmine.csv.gz, kind: binary, metric: log_loss, task: field, target:
     mine}
